//! A sorted set.

mod choice;

use std::collections::BTreeMap;

pub use choice::{Candidate, Choice};

use super::{Type, request};
use crate::Bytes;
use crate::error::{Result, Stop};
use crate::expect::Expect;
use crate::settings::Settings;

pub type Scores = BTreeMap<Bytes, f64>;

/// A member with its score.
pub type Scored<'a> = (&'a Bytes, f64);

/// The members in order: by score, then by their bytes.
pub fn ranked(scores: &Scores) -> Vec<Scored<'_>> {
    let mut members: Vec<Scored> = scores.iter().map(|(member, &score)| (member, score)).collect();
    members.sort_by(|a, b| a.1.partial_cmp(&b.1).expect("no score is NaN"));
    members
}

#[derive(Clone, Debug)]
enum Contents {
    Known(Scores),
    /// A write left a choice to the server, and no read has shown the outcome yet.
    Open(Choice),
}

#[derive(Clone, Debug)]
pub struct SortedSet {
    contents: Contents,
    /// Whether it has become a skiplist, if that is known.
    skiplist: Option<bool>,
}

impl Default for SortedSet {
    fn default() -> Self {
        SortedSet { contents: Contents::Known(Scores::new()), skiplist: Some(false) }
    }
}

impl SortedSet {
    /// What a …STORE command makes.
    pub fn stored(choice: Choice, settings: Settings) -> Self {
        let too_long = |it: &Candidate| it.member.len() as i64 > settings.zset_max_listpack_value;
        let mut set = SortedSet::default();
        set.make_room(choice.size, 0, settings);
        if choice.candidates.iter().any(|it| too_long(it) && it.required) {
            set.skiplist = Some(true);
        } else if choice.candidates.iter().any(too_long) {
            set.skiplist = None;
        }
        set.leave_open(choice);
        set
    }

    pub fn len(&self) -> usize {
        match &self.contents {
            Contents::Known(scores) => scores.len(),
            Contents::Open(choice) => choice.size,
        }
    }

    pub fn scores(&self) -> Result<&Scores> {
        match &self.contents {
            Contents::Known(scores) => Ok(scores),
            Contents::Open(_) => Err(Stop::Unsure),
        }
    }

    pub fn scores_mut(&mut self) -> Result<&mut Scores> {
        match &mut self.contents {
            Contents::Known(scores) => Ok(scores),
            Contents::Open(_) => Err(Stop::Unsure),
        }
    }

    pub fn ranked(&self) -> Result<Vec<Scored<'_>>> {
        Ok(ranked(self.scores()?))
    }

    pub fn open_choice(&self) -> Option<&Choice> {
        match &self.contents {
            Contents::Known(_) => None,
            Contents::Open(choice) => Some(choice),
        }
    }

    /// Makes the contents whatever the server chooses.
    pub fn leave_open(&mut self, choice: Choice) {
        self.contents = if choice.is_forced() {
            Contents::Known(choice.likeliest())
        } else {
            Contents::Open(choice)
        };
    }

    /// Adopts the contents that a read shows, if the open choice allows them.
    pub fn settle(&mut self, shown: Scores) {
        if let Contents::Open(choice) = &self.contents {
            self.contents = Contents::Known(choice.adopt(shown));
        }
    }

    /// Leaves it to the server whether a listpack becomes a skiplist.
    pub fn may_convert(&mut self) {
        self.skiplist = self.skiplist.filter(|&skiplist| skiplist);
    }

    /// Becomes a skiplist for good if a listpack may not hold so many members, or one so long.
    pub fn make_room(&mut self, members: usize, length: usize, settings: Settings) {
        if members as i64 > settings.zset_max_listpack_entries
            || length as i64 > settings.zset_max_listpack_value
        {
            self.skiplist = Some(true);
        }
    }
}

impl Type for SortedSet {
    fn is_gone(&self) -> bool {
        self.len() == 0
    }

    fn audit(&self, key: &[u8]) -> Vec<Vec<Bytes>> {
        vec![request("ZRANGE {} 0 -1 WITHSCORES", key)]
    }

    fn encoding(&self) -> Expect {
        match self.skiplist {
            Some(true) => "skiplist".into(),
            Some(false) => "listpack".into(),
            None => Expect::any_of(["listpack", "skiplist"]),
        }
    }

    fn classes(&self) -> Vec<&'static str> {
        if self.skiplist != Some(false) { vec!["large"] } else { Vec::new() }
    }

    fn elements(&self) -> Vec<(&Bytes, Option<Expect>)> {
        let mut elements: Vec<_> = match &self.contents {
            Contents::Known(scores) => scores
                .iter()
                .map(|(member, &score)| (member, Some(Expect::BulkDouble(score, 0.0))))
                .collect(),
            Contents::Open(choice) => choice
                .candidates
                .iter()
                .map(|it| (&it.member, Some(it.score(Expect::BulkDouble))))
                .collect(),
        };
        elements.sort_by_key(|&(member, _)| member);
        elements
    }
}
