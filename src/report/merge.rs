//! Folds the summaries of several runs into one.

use std::collections::BTreeMap;

use crate::check::accuracy::Row;
use crate::check::ledger::Ledger;
use crate::check::summary::Summary;

/// Counts add up, and findings of one cause become the one with the shortest script.
pub fn merge(mut total: Summary, other: Summary) -> Summary {
    let digest = |summary: &Summary| u64::from_str_radix(&summary.digest, 16).unwrap_or_default();
    total.digest = format!("{:016x}", digest(&total).wrapping_add(digest(&other)));
    if !total.server.split(", ").any(|server| server == other.server) {
        total.server = format!("{}, {}", total.server, other.server);
    }
    total.plans += other.plans;
    total.commands_checked += other.commands_checked;
    total.seconds = total.seconds.max(other.seconds);
    total.skipped += other.skipped;
    total.abandoned += other.abandoned;
    total.simulated_seconds += other.simulated_seconds;
    add(&mut total.commands, other.commands);
    add(&mut total.succeeded, other.succeeded);
    add(&mut total.faults, other.faults);
    total.unsupported.extend(other.unsupported);
    total.stopped = total.stopped.or(other.stopped);

    total.hll.extend(other.hll);
    total.hll.sort_by_key(|row| row.cardinality);
    total.hll = total.hll.chunk_by(|a, b| a.cardinality == b.cardinality).map(pool).collect();

    let mut findings: Vec<_> = total.findings.into_iter().chain(other.findings).collect();
    // A cause that is new to any of the runs stays new.
    findings.sort_by_key(|finding| finding.known);
    let mut ledger = Ledger::default();
    findings.into_iter().for_each(|finding| _ = ledger.add(finding));
    total.findings = ledger.into_findings();

    total.add_stale(other.stale);
    total
}

fn add(total: &mut BTreeMap<String, u64>, other: BTreeMap<String, u64>) {
    other.into_iter().for_each(|(name, count)| *total.entry(name).or_default() += count);
}

fn pool(rows: &[Row]) -> Row {
    let trials = rows.iter().map(|row| row.trials).sum();
    let mean = |of: fn(&Row) -> f64| {
        rows.iter().map(|row| of(row) * row.trials as f64).sum::<f64>() / trials as f64
    };
    Row {
        cardinality: rows[0].cardinality,
        trials,
        rms: mean(|row| row.rms.powi(2)).sqrt(),
        bias: mean(|row| row.bias),
    }
}
