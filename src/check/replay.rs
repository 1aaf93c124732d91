//! Judges one script, as it stands.

use std::collections::HashSet;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use respcheck_models::Quirk;

use super::Error;
use super::baseline::{Baseline, Entry};
use super::cause::{Cause, IN_PIPELINE, Known, LOST_WAKE_UP, NO_TIMEOUT, Traits};
use super::finding::Finding;
use super::investigate::{Investigator, SUSPICION, Sighting, Trails};
use super::ledger::Ledger;
use super::plan::Action;
use super::rig::Rig;
use super::run::{Care, Run, Tally};
use super::safety;
use super::script::{Script, command_line};
use super::session::HANG;
use super::summary::Summary;

/// The longest that a script may sleep at a time on a real clock, in milliseconds.
const MAX_SLEEP: i64 = 60_000;
/// How often an entry's script must pass to count as stale. A bug can depend on the moment, or on
/// what is in memory, and yet have shown in each of its first replays.
const LEAST_TRIES: u32 = 4;

/// Runs a script and reports each wrong reply.
pub fn replay(
    rig: &mut dyn Rig,
    script: &Script,
    baseline: &Baseline,
    stop: &AtomicBool,
) -> Result<Summary, Error> {
    vet(rig, script)?;
    let started = Instant::now();
    let (run, findings) = judge(rig, script, HANG, stop)?;
    Ok(Summary {
        seconds: started.elapsed().as_secs_f64(),
        ..summarize(rig, &run, findings, baseline)?
    })
}

fn summarize(
    rig: &dyn Rig,
    run: &Run,
    findings: Vec<Finding>,
    baseline: &Baseline,
) -> Result<Summary, Error> {
    let judged = run.tally.judged();
    if findings.is_empty() && (judged == 0 || run.tally.abandoned > 0) {
        return Err(match judged {
            0 if run.tally.abandoned == 0 => {
                Error::NothingChecked("the script has no command that could be run")
            }
            _ => Error::Unplayable(
                "the models cannot tell what is right, as when a deadline falls during a request"
                    .into(),
            ),
        });
    }
    let mut ledger = Ledger::default();
    for entry in baseline.entries_for(&rig.survey().identity) {
        ledger.excuse(entry.cause.clone(), entry.reason.clone());
    }
    findings.into_iter().for_each(|finding| _ = ledger.add(finding));
    let summary = Summary::new(rig.survey(), &run.tally, run.digest, ledger.into_findings());
    Ok(Summary { plans: 1, ..summary })
}

/// The same, with each failure shrunk.
pub fn replay_and_shrink(
    rig: &mut dyn Rig,
    script: &Script,
    baseline: &Baseline,
    stop: &AtomicBool,
) -> Result<Summary, Error> {
    vet(rig, script)?;
    let mut investigator = investigator(rig, script, stop);
    let run = investigator.run(script.plan.clone(), Care::Exploring, HANG)?;
    let mut findings = Vec::new();
    for failure in &run.failures {
        findings
            .extend(investigator.investigate(&run, failure, false)?.map(|(finding, _)| finding));
    }
    summarize(rig, &run, findings, baseline)
}

fn investigator<'a>(
    rig: &'a mut dyn Rig,
    script: &Script,
    stop: &'a AtomicBool,
) -> Investigator<'a> {
    let mut known = Known::default();
    known.overlooked.clone_from(&script.overlooked);
    Investigator { rig, known, trails: Trails::default(), stop }
}

/// Refuses a script that cannot be run whole.
fn vet(rig: &dyn Rig, script: &Script) -> Result<(), Error> {
    let survey = rig.survey();
    if !survey.profile.owned {
        safety::vet(&script.plan, &survey.rules.settings)?;
    }
    for step in &script.plan {
        if step.command().is_some_and(|command| !survey.support.allows(command, step.argv())) {
            let start: String = command_line(step.argv()).chars().take(60).collect();
            return Err(Error::Unplayable(format!(
                "the server lacks the command or an option of `{start}`"
            )));
        } else if matches!(step.action, Action::Advance(millis) if !survey.profile.virtual_clock && !(0..=MAX_SLEEP).contains(&millis))
        {
            return Err(Error::Unplayable(
                "it moves the clock back, or by over a minute, which takes the embedded engine"
                    .into(),
            ));
        }
    }
    Ok(())
}

/// Runs a script as often as it asks, until it fails, and names the cause of each failure.
fn judge(
    rig: &mut dyn Rig,
    script: &Script,
    patience: Duration,
    stop: &AtomicBool,
) -> Result<(Run, Vec<Finding>), Error> {
    let mut investigator = investigator(rig, script, stop);
    let (mut findings, mut tries) = (Vec::new(), script.tries);
    loop {
        // Some faults need a pipeline.
        let care = if script.tries - tries == 1 && findings.is_empty() {
            Care::Describing
        } else {
            Care::LockStep
        };
        let mut run = investigator.run(script.plan.clone(), care, patience)?;
        tries = tries.saturating_sub(1);
        if run.failures.is_empty() && tries > 0 && findings.is_empty() {
            investigator.let_time_pass();
            continue;
        }
        // A quirk would hide all that comes after it, so the script runs again without it.
        let quirk = run.failures.iter().find(|failure| failure.quirk.is_some()).cloned();
        let mut failures = quirk.clone().map_or_else(|| run.failures.clone(), |it| vec![it]);
        // Each diagnosis runs the script again, so one failure stands for all that are like it.
        let mut seen = HashSet::new();
        failures.retain(|failure| seen.insert(run.fingerprint(failure)));
        for failure in failures {
            let sighting = Sighting { run, failure };
            let (mut finding, _) = investigator.diagnose(&sighting, script.tries)?;
            if care < Care::LockStep && sighting.failure.fatal {
                finding.cause.when = Traits::from([IN_PIPELINE.into()]);
            }
            findings.push(finding);
            run = sighting.run;
        }
        if !quirk
            .and_then(|failure| failure.quirk)
            .is_some_and(|quirk| investigator.known.overlooked.insert(quirk))
        {
            findings.extend(accuracy_finding(&run.tally, script));
            return Ok((run, findings));
        }
    }
}

/// The finding that HyperLogLog estimates break their bounds, if they do.
pub fn accuracy_finding(tally: &Tally, script: &Script) -> Option<Finding> {
    let failure = tally.accuracy.failure()?;
    Some(Finding::new(
        Cause::new("pfcount", Traits::new(), &failure.kind),
        script,
        &failure.expected,
        &failure.got,
    ))
}

/// What a baseline entry's script does today.
pub enum Today {
    Fails(Box<Finding>),
    /// It fails with another symptom, or could not be judged to its end.
    Differs,
    Passes,
}

pub fn reproduce(rig: &mut dyn Rig, entry: &Entry, stop: &AtomicBool) -> Result<Today, Error> {
    let listed = &entry.cause;
    let patience =
        if listed.quirk() == Some(Quirk::StoreWakesNobody) || listed.symptom == NO_TIMEOUT {
            // The shipped baseline has these, so that every run sits them out.
            Duration::from_millis(200)
        } else if listed.ends_the_server() || listed.symptom == LOST_WAKE_UP {
            SUSPICION
        } else {
            HANG
        };
    let tries = entry.script.tries.max(LEAST_TRIES);
    let (run, mut alike) = judge(rig, &Script { tries, ..entry.script.clone() }, patience, stop)?;
    if alike.is_empty() {
        return Ok(if run.is_cut_short { Today::Differs } else { Today::Passes });
    } else if let Some(quirk) = listed.quirk() {
        let mut excused = entry.script.clone();
        excused.overlooked.insert(quirk);
        let (_, others) = judge(rig, &excused, patience, stop)?;
        alike.retain(|finding| others.iter().all(|other| other.cause != finding.cause));
    } else {
        // How a broken connection shows depends on what stands in between, such as a proxy. Which read
        // shows damage first depends on the other causes that are known.
        let shows_anyhow = listed.is_fatal() || listed.shown_by.is_some();
        // What was put down to a read may by now be traced to a write.
        let is_traced = |it: &Cause| it.shown_by.is_some() && it.command != listed.command;
        alike.retain(|Finding { cause, .. }| {
            cause.symptom == listed.symptom || shows_anyhow || is_traced(cause)
        });
        alike.sort_by_key(|Finding { cause, .. }| {
            (cause.command != listed.command, cause.symptom != listed.symptom)
        });
    }
    Ok(alike.into_iter().next().map_or(Today::Differs, |finding| Today::Fails(finding.into())))
}
