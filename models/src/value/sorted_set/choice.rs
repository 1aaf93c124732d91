//! A result that is partly the server's to choose: which of several equally near members make a
//! cut, or how a sum or a distance is rounded.

use super::{Scored, Scores};
use crate::Bytes;
use crate::expect::Expect;

#[derive(Clone, Debug)]
pub struct Candidate {
    pub member: Bytes,
    /// Its score lies `within` of one of these.
    pub scores: Vec<f64>,
    pub within: f64,
    pub required: bool,
}

impl Candidate {
    pub fn exact((member, score): Scored, required: bool) -> Self {
        Candidate { member: member.clone(), scores: vec![score], within: 0.0, required }
    }

    /// Its score, as a [`Expect::Double`] or a [`Expect::BulkDouble`].
    pub fn score(&self, number: fn(f64, f64) -> Expect) -> Expect {
        Expect::any_of(self.scores.iter().map(|&score| number(score, self.within)))
    }

    fn allows(&self, shown: f64) -> bool {
        self.scores.iter().any(|&score| shown == score || (shown - score).abs() <= self.within)
    }
}

/// `size` of the candidates, with all that are required among them.
#[derive(Clone, Debug)]
pub struct Choice {
    pub candidates: Vec<Candidate>,
    pub size: usize,
}

impl Choice {
    pub fn all_of(candidates: Vec<Candidate>) -> Self {
        Choice { size: candidates.len(), candidates }
    }

    pub fn is_forced(&self) -> bool {
        let exact = |it: &Candidate| it.scores.len() == 1 && it.within == 0.0;
        let required = self.candidates.iter().filter(|it| it.required).count();
        (self.size == required || self.size == self.candidates.len())
            && self.candidates.iter().all(exact)
    }

    /// One right outcome.
    pub fn likeliest(&self) -> Scores {
        self.adopt(Scores::new())
    }

    /// The right outcome that is most like the one shown, and so that very one if it is right.
    pub fn adopt(&self, shown: Scores) -> Scores {
        let mut candidates: Vec<&Candidate> = self.candidates.iter().collect();
        candidates.sort_by_key(|it| (!it.required, !shown.contains_key(&it.member)));
        let score = |it: &Candidate| match shown.get(&it.member) {
            Some(&score) if it.allows(score) => score,
            _ => it.scores[0],
        };
        candidates[..self.size].iter().map(|it| (it.member.clone(), score(it))).collect()
    }
}
