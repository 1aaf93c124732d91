//! Remembers where shrinking has led. On a server with many bugs, most failures soon shrink to a plan
//! that an earlier one passed through, and the rest of the way is the same.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::Sighting;
use crate::check::finding::Finding;

/// What a shrunk failure came to. There is no finding if it is a known cause's damage.
pub type End = Arc<Option<Finding>>;

/// One investigation's view of the trails that a campaign's jobs share.
#[derive(Clone, Default)]
pub struct Trails {
    ends: Arc<Mutex<HashMap<u64, End>>>,
    walked: Vec<u64>,
    /// The end of the trail that this one has run into.
    joined: Option<End>,
}

impl Trails {
    /// Notes that shrinking has come to this failure. A fault ends at its known cause, and needs no trail.
    pub fn visit(&mut self, sighting: &Sighting) {
        let Sighting { failure, .. } = sighting;
        let place = (sighting.plan(), &failure.sign, &failure.wording, failure.quirk);
        let place = BuildHasherDefault::<DefaultHasher>::new().hash_one(place);
        let end = self.ends().get(&place).filter(|_| !failure.fatal).cloned();
        self.joined = end;
        self.walked.push(place);
    }

    pub fn joined(&self) -> Option<End> {
        self.joined.clone()
    }

    /// Notes where all that this investigation has visited leads.
    pub fn end_at(&mut self, end: &End) {
        let walked = std::mem::take(&mut self.walked);
        self.ends().extend(walked.into_iter().map(|place| (place, end.clone())));
    }

    fn ends(&self) -> MutexGuard<'_, HashMap<u64, End>> {
        self.ends.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
