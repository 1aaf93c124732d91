//! What came of running one plan.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use respcheck_models::{Bytes, Command, Mismatch, Quirk};

use crate::check::accuracy::Accuracy;
use crate::check::cause::{
    Known, MALFORMED_REPLY, Sign, Traits, UNEXPECTED_ERROR, WRONG_VALUE, form_of,
};
use crate::check::plan::{Plan, Step};
use crate::check::session::Fault;

#[derive(Default)]
pub struct Run {
    /// The steps as they ran: audits spelt out, and the server's cursors and IDs filled in.
    pub trace: Vec<Executed>,
    pub failures: Vec<Failure>,
    pub tally: Tally,
    /// A failure ended the plan, or a doubt did.
    pub is_cut_short: bool,
    /// A hash of every request and reply.
    pub digest: u64,
}

pub struct Executed {
    pub step: Step,
    pub command: Option<&'static Command>,
    /// Worked out only where a cause may rest on them.
    pub traits: Option<Traits>,
    /// Its reply was wrong or rested on one that was, so it is no part of later failures' scripts.
    pub spoilt: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Failure {
    /// The request in the trace that is answered wrongly.
    pub request: usize,
    /// How much of the trace it takes to see that: an EXEC or a wake-up comes later than the request.
    pub length: usize,
    pub sign: Sign,
    pub expected: String,
    pub got: String,
    /// The words of a wrong or unexpected error, but for those that may quote the request.
    pub wording: Vec<String>,
    pub quirk: Option<Quirk>,
    /// It ended the plan: a crash, a hang, or a connection that is no longer in step.
    pub fatal: bool,
    /// The reply says the right thing in the wrong form, so nothing is amiss with the data.
    pub form_only: bool,
    /// What a server that died had printed.
    pub log: Option<String>,
}

/// Counts that add up over plans.
#[derive(Clone, Default)]
pub struct Tally {
    /// For each command, how many replies were judged and how many of them were not errors.
    pub replies: BTreeMap<&'static str, (u64, u64)>,
    pub accuracy: Accuracy,
    /// Steps left out because a known cause would have ended the plan, or ruined a large value.
    pub skipped: u64,
    /// Plans given up because the models could not be sure, as when a deadline fell within a request.
    pub abandoned: u64,
    /// For each kind of fault, how often a simulation injected it.
    pub faults: BTreeMap<&'static str, u64>,
    pub simulated_millis: u64,
}

impl Failure {
    /// For an EXEC that should have been aborted or should have run, whether it was aborted.
    pub fn wrongly_aborts(&self) -> Option<bool> {
        let [expected, got] = [&self.expected, &self.got].map(|reply| reply.starts_with("(n"));
        (self.sign.command == "exec" && !self.fatal && expected != got).then_some(got)
    }

    /// Whether an error says nothing that the other does not, but for the arguments that it quotes.
    pub fn is_worded_like(&self, other: &Failure) -> bool {
        self.wording.iter().all(|word| other.got.contains(word))
    }

    pub fn is_silence(&self) -> bool {
        [Fault::Hang, Fault::Blocks].iter().any(|fault| self.got == fault.to_string())
    }
}

impl Tally {
    pub fn count(&mut self, command: &'static str, succeeded: bool) {
        let (judged, successes) = self.replies.entry(command).or_default();
        *judged += 1;
        *successes += u64::from(succeeded);
    }

    pub fn judged(&self) -> u64 {
        self.replies.values().map(|(judged, _)| judged).sum()
    }

    pub fn add(&mut self, other: &Tally) {
        for (command, (judged, succeeded)) in &other.replies {
            let sum = self.replies.entry(command).or_default();
            *sum = (sum.0 + judged, sum.1 + succeeded);
        }
        for (fault, count) in &other.faults {
            *self.faults.entry(fault).or_default() += count;
        }
        self.accuracy.merge(&other.accuracy);
        self.skipped += other.skipped;
        self.abandoned += other.abandoned;
        self.simulated_millis += other.simulated_millis;
    }
}

impl Run {
    /// A plan that should fail in the same way, and in no other before it.
    pub fn reproducer(&self, failure: &Failure) -> Plan {
        let steps = self.trace[..failure.length].iter().enumerate().filter_map(|(at, executed)| {
            let essential = failure.fatal || at == failure.request || at + 1 == failure.length;
            if essential || !executed.spoilt {
                Some(executed.step.clone())
            } else {
                executed
                    .is("exec")
                    .then(|| Step::send(executed.step.client, vec![b"DISCARD".into()]))
            }
        });
        steps.collect()
    }

    pub fn steps(&self) -> impl Iterator<Item = &Step> + Clone {
        self.trace.iter().map(|executed| &executed.step)
    }

    pub fn traits_of(&self, failure: &Failure) -> Option<&Traits> {
        self.trace.get(failure.request)?.traits.as_ref()
    }

    /// The earlier writes that named a key of this request, latest first.
    pub fn writes_before(&self, request: usize) -> impl Iterator<Item = &Executed> {
        let failed = &self.trace[request];
        let sees_all = failed.command.is_some_and(Command::reads_keyspace);
        let keys = failed.step.keys();
        let writes = self.trace[..request].iter().rev().filter(|earlier| earlier.writes());
        writes
            .filter(move |write| sees_all || write.step.keys().iter().any(|key| keys.contains(key)))
    }

    /// Whether a known cause gives the failure's own request such a reply.
    pub fn is_known_reply(&self, failure: &Failure, known: &Known) -> bool {
        self.traits_of(failure).is_some_and(|traits| known.explains_reply(&failure.sign, traits))
    }

    /// Whether a known cause accounts for the failure, in its request or in an earlier write.
    pub fn is_explained(&self, failure: &Failure, known: &Known) -> bool {
        let did_damage = |write: &Executed| {
            write
                .traits
                .as_ref()
                .is_some_and(|traits| known.explains_damage(write.name(), traits, &failure.sign))
        };
        self.is_known_reply(failure, known) || self.writes_before(failure.request).any(did_damage)
    }

    /// Whether something other than its own known cause accounts for a failure that does not happen again.
    pub fn casts_doubt_on(&self, failure: &Failure, known: &Known) -> bool {
        let is_known = |it: &Executed| {
            it.command.is_some_and(|command| known.is_met_by(command, it.step.argv()))
        };
        let is_foreseen = match failure.sign.symptom.as_str() {
            // A wrong reply may hold whatever was in memory, or what a wrong write has left.
            MALFORMED_REPLY => self.trace.iter().any(is_known),
            _ if failure.fatal => self.has_known_crasher(failure, known),
            // The harm that an earlier failure did cannot always be deleted. A random pick shows damage
            // only now and then.
            _ => {
                self.trace[..failure.request].iter().any(|step| step.spoilt)
                    || self.writes_before(failure.request).any(|write| write.does_damage(known))
            }
        };
        // A quirk that has since been found everywhere leaves other failures with nothing to stand on.
        is_foreseen || self.failures.iter().any(|other| other.quirk.is_some())
    }

    /// Whether it is a crash, and one of the run's commands is known to cause one.
    pub fn has_known_crasher(&self, failure: &Failure, known: &Known) -> bool {
        failure.sign.symptom == "crash" && self.trace.iter().any(|it| known.may_crash(it.name()))
    }

    /// Equal for failures that show alike, after the same kind of write.
    pub fn look(&self, failure: &Failure) -> u64 {
        let is_read = !self.trace[failure.request].writes();
        let write = self.writes_before(failure.request).next().filter(|_| is_read);
        hash((&failure.sign, &failure.wording, write.map(Executed::name)))
    }

    /// Equal for failures that show alike, and whose request and last write have the same options.
    pub fn form(&self, failure: &Failure) -> u64 {
        let requests = [&self.trace[failure.request]].into_iter();
        let requests = requests.chain(self.writes_before(failure.request).take(1));
        let forms = requests.map(|it| it.command.map(|command| form_of(command, it.step.argv())));
        hash((self.look(failure), Vec::from_iter(forms)))
    }

    /// Equal for failures that there is no reason to tell apart before shrinking.
    pub fn fingerprint(&self, failure: &Failure) -> u64 {
        hash((self.form(failure), self.traits_of(failure)))
    }
}

fn hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(value)
}

impl Executed {
    pub fn new(step: Step) -> Self {
        Executed { command: step.command(), step, traits: None, spoilt: false }
    }

    pub fn name(&self) -> &'static str {
        self.command.map_or("unknown command", |command| command.name)
    }

    pub fn is(&self, name: &str) -> bool {
        self.name() == name
    }

    /// Whether such a write is known to do damage.
    pub fn does_damage(&self, known: &Known) -> bool {
        self.traits.as_ref().is_some_and(|traits| known.does_damage(self.name(), traits))
    }

    pub fn writes(&self) -> bool {
        self.command.is_some_and(|command| command.writes)
    }
}

/// A mismatch's kind, made coarse enough that one bug always shows the same symptom.
pub fn symptom_of(mismatch: &Mismatch) -> String {
    let (kind, field) =
        mismatch.kind.split_at(mismatch.kind.find(" in ").unwrap_or(mismatch.kind.len()));
    let symptom = match kind.split_once(" for ") {
        Some((_, "error")) => "no error".into(),
        Some(("error", _)) => UNEXPECTED_ERROR.into(),
        // RESP2 and RESP3, and empty and full collections, show one bug alike.
        Some((got, wanted)) if mismatch.form_only => match (got, wanted) {
            ("empty array", "null" | "null array" | "null string") => "empty array for null".into(),
            ("empty array", _) => format!("array for {wanted}"),
            ("integer" | "status", "double") => format!("{got} for string"),
            _ => kind.into(),
        },
        Some(_) if !kind.contains("silence") => WRONG_VALUE.into(),
        None if !mismatch.form_only
            && ["element", "string", "integer", "number"]
                .iter()
                .any(|what| kind.ends_with(what)) =>
        {
            WRONG_VALUE.into()
        }
        _ => String::from(kind),
    };
    format!("{symptom}{field}")
}

/// The words of an error that the request does not have.
pub fn wording(error: &[u8], request: &[Bytes]) -> Vec<String> {
    let request = String::from_utf8_lossy(&request.join(&b' ')).to_lowercase();
    let error = String::from_utf8_lossy(error);
    let words = error.split(|letter: char| !letter.is_ascii_alphabetic());
    words
        .filter(|word| word.len() > 2 && !request.contains(&word.to_lowercase()))
        .map(Into::into)
        .collect()
}

pub fn fault_symptom(fault: &Fault) -> &'static str {
    match fault {
        Fault::Closed(_) => "dropped connection",
        Fault::Crash(_) => "crash",
        Fault::Blocks => "blocks",
        Fault::Hang => "hang",
        Fault::Malformed(_) => MALFORMED_REPLY,
        Fault::ExtraReply(_) => "extra reply",
        Fault::Invariant(_) => "broken invariant",
    }
}
