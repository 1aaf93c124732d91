//! Trimming: which of the oldest entries go, and what becomes of references to them.

use super::Stream;
use crate::structures::stream::Id;

/// What removing an entry does about the groups that refer to it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum References {
    /// Pending lists keep its ID.
    #[default]
    Keep,
    /// Pending lists lose its ID.
    Delete,
    /// It stays until every group has read and acknowledged it.
    Acked,
}

impl References {
    pub const ALL: [References; 3] = [References::Keep, References::Delete, References::Acked];

    pub fn keyword(self) -> &'static str {
        match self {
            References::Keep => "KEEPREF",
            References::Delete => "DELREF",
            References::Acked => "ACKED",
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Threshold {
    MaxLen(usize),
    MinId(Id),
}

#[derive(Clone, Copy, Debug)]
pub struct Trim {
    pub threshold: Threshold,
    /// For an approximate trim, which takes whole blocks only: the most entries to remove.
    pub limit: Option<usize>,
    pub references: References,
}

impl Stream {
    /// Returns how many entries it removed.
    pub fn trim(&mut self, trim: Trim) -> usize {
        let (most, below) = match trim.threshold {
            Threshold::MaxLen(len) => (self.entries.len().saturating_sub(len), None),
            Threshold::MinId(id) => (self.entries.len(), Some(id)),
        };
        let most = most.min(trim.limit.unwrap_or(usize::MAX));
        let is_old = |id: &Id| below.is_none_or(|below| *id < below);
        if most == 0 {
            return 0;
        }
        if trim.references == References::Acked {
            let read_by_all = self.groups.values().map(|group| group.last_delivered).min();
            let read =
                self.ids().take_while(|id| is_old(id) && *id <= read_by_all.unwrap_or(Id::MAX));
            let done: Vec<Id> = read.filter(|&id| !self.is_referenced(id)).take(most).collect();
            return done.into_iter().filter(|&id| self.punch(id)).count();
        }
        let count = match (trim.limit, below) {
            (None, None) => most,
            (None, Some(_)) => self.ids().take_while(is_old).count(),
            (Some(_), _) => {
                let old_blocks = self.entries.blocks().take_while(|(_, last)| is_old(last));
                let totals = old_blocks.scan(0, |total, (len, _)| {
                    *total += len;
                    Some(*total)
                });
                totals.take_while(|&total| total <= most).last().unwrap_or(0)
            }
        };
        if trim.references == References::Delete {
            for id in self.ids().take(count).collect::<Vec<_>>() {
                self.drop_references(id);
            }
        }
        self.entries.remove_oldest(count);
        count
    }

    fn ids(&self) -> impl Iterator<Item = Id> {
        self.entries.up_from(Id::MIN).map(|entry| entry.id)
    }
}
