//! Draws a simulation's plan: the generator's plans for a few groups of clients, interleaved, with
//! faults in between.

use std::collections::VecDeque;

use crate::check::generate::{self, Choices};
use crate::check::incident::{DiskFault, Ending, Incident};
use crate::check::plan::{Action, Plan, Slot, Step};
use crate::check::profile::Profile;
use crate::log::Fsync;

/// How many client numbers and slots each group has to itself.
const CLIENTS: usize = 10;
const SLOTS: Slot = 10_000;

/// Draws the steps that inject one fault.
type Inject = fn(&mut Scheduler);

struct Scheduler {
    choices: Choices<'static>,
    plan: Plan,
    /// The client of the step that comes next.
    client: usize,
    fsync: Fsync,
    /// Steps that end a fault, each with the length of the plan at which it is due.
    remedies: Vec<(usize, Step)>,
}

pub fn plan(seed: u64, number: u64, profile: &Profile) -> Plan {
    let mut choices = Choices::seeded(!seed, number);
    let count = choices.pick(&[1, 1, 2, 3]);
    let mut groups: Vec<_> =
        (0..count).map(|index| group(choices.bits(), index, profile)).collect();
    let fsync = choices.weighted(&[(6, Fsync::Always), (1, Fsync::EverySecond)]);
    let mut scheduler =
        Scheduler { choices, plan: Plan::new(), client: 0, fsync, remedies: Vec::new() };
    scheduler.configure();
    let faults = scheduler.draw_faults();
    let (rate, mut current) = (scheduler.choices.pick(&[2, 4, 8, 20]), 0);
    while !groups.is_empty() {
        if current >= groups.len() || scheduler.choices.chance(30) {
            current = scheduler.choices.below(groups.len());
        }
        let Some(step) = groups[current].pop_front() else {
            groups.remove(current);
            continue;
        };
        scheduler.client = step.client;
        if scheduler.choices.chance(rate) {
            scheduler.choices.weighted(&faults)(&mut scheduler);
        }
        scheduler.plan.push(step);
        let length = scheduler.plan.len();
        let due = scheduler.remedies.extract_if(.., |(due, _)| *due <= length);
        scheduler.plan.extend(due.map(|(_, step)| step));
    }
    // Whatever the plan has written must come back from the log.
    scheduler.stop();
    scheduler.plan
}

fn group(seed: u64, index: usize, profile: &Profile) -> VecDeque<Step> {
    let mut plan = generate::concurrent_plan(seed, profile);
    for step in &mut plan {
        step.client += index * CLIENTS;
        if let Some(request) = step.request_mut() {
            let slots =
                request.saves.iter_mut().chain(request.uses.iter_mut().map(|(_, slot)| slot));
            slots.for_each(|slot| *slot = *slot % SLOTS + index as Slot * SLOTS);
        }
    }
    plan.into()
}

impl Scheduler {
    fn push(&mut self, action: Action) {
        self.plan.push(Step { client: self.client, action });
    }

    fn incident(&mut self, incident: Incident) {
        self.push(Action::Simulate(incident));
    }

    fn seed(&mut self) -> u64 {
        self.choices.below(1 << 16) as u64
    }

    /// Small limits, so that a short plan sees compactions of many steps.
    fn configure(&mut self) {
        let compact_from = self.choices.pick(&[100, 500, 2000, 1 << 20]);
        let compaction_step = self.choices.pick(&[1, 40, 400, 1 << 16]);
        self.incident(Incident::Simulate);
        self.incident(Incident::Log { fsync: self.fsync, compact_from, compaction_step });
    }

    /// Each plan has only some kinds of fault, and much of those.
    fn draw_faults(&mut self) -> Vec<(usize, Inject)> {
        let all: [(usize, Inject); 8] = [
            (4, Scheduler::stop),
            (8, Scheduler::disk_fault),
            (5, |s| s.throttle(Incident::Upload, &[0, 1, 3, 7, 20, 50])),
            (3, |s| s.throttle(Incident::Download, &[0, 0, 1, 10])),
            (4, Scheduler::stall),
            (2, Scheduler::hang_up),
            (1, Scheduler::garbage),
            (2, Scheduler::jump),
        ];
        let faults: Vec<_> = all.into_iter().filter(|_| self.choices.chance(60)).collect();
        if faults.is_empty() { all.into() } else { faults }
    }

    fn stop(&mut self) {
        let endings = [
            (6, Ending::PowerLoss),
            (3, Ending::Kill),
            (1, Ending::Shutdown),
            (2, Ending::BitFlip),
        ];
        let stop = Incident::Stop(self.choices.weighted(&endings), self.seed());
        if self.choices.chance(25) {
            self.disk_fault();
        }
        self.incident(stop);
    }

    /// A second fault close behind the first strikes during the recovery.
    fn disk_fault(&mut self) {
        let faults = [
            (8, DiskFault::PowerLoss),
            (4, DiskFault::Kill),
            (2, DiskFault::ShortWrite),
            (2, DiskFault::Full),
            (3, DiskFault::FailedSync),
        ];
        for _ in 0..self.choices.pick(&[1, 1, 2, 3]) {
            let within = self.choices.pick(&[3, 8, 20]);
            let fault = Incident::Disk(
                self.choices.weighted(&faults),
                self.choices.below(within) as u32,
                self.seed(),
            );
            self.incident(fault);
        }
    }

    fn throttle(&mut self, direction: fn(Option<usize>) -> Incident, rates: &[usize]) {
        let rate = self.choices.pick(rates);
        self.incident(direction(Some(rate)));
        let remedy = Step { client: self.client, action: Action::Simulate(direction(None)) };
        self.remedies.push((self.plan.len() + 1 + self.choices.below(15), remedy));
    }

    fn stall(&mut self) {
        let steps = 1 + self.choices.below(8) as u32;
        self.incident(Incident::Stall(steps));
    }

    /// Soon, and often with a request half sent.
    fn hang_up(&mut self) {
        if self.choices.chance(50) {
            self.throttle(Incident::Upload, &[3, 7, 20]);
        }
        let step = Step { client: self.client, action: Action::Disconnect };
        self.remedies.push((self.plan.len() + 1 + self.choices.below(3), step));
    }

    fn garbage(&mut self) {
        let seed = self.seed();
        self.incident(Incident::Garbage(seed));
    }

    /// With `everysec`, what is lost within a second has no meaning on a clock that goes back.
    fn jump(&mut self) {
        let millis = self.choices.pick(&[1, 100, 999, 1000, 5000, 3_600_000, 1 << 32]);
        let back = self.fsync == Fsync::Always && self.choices.chance(50);
        self.push(Action::Advance(if back { -millis } else { millis }));
    }
}
