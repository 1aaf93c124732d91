use std::collections::BTreeMap;
use std::ops::Range;

use arbitrary::Arbitrary;
use respcheck::structures::skiplist::Skiplist;
use respcheck::structures::table::Hasher;

/// Members are numbers below this, few enough to collide and many enough for a dozen blocks.
const MEMBERS: u16 = 1200;

#[derive(Debug, Clone, Arbitrary)]
pub enum Op {
    Insert {
        member: u16,
        score: i8,
    },
    /// Scores rise, fall or stay level along the run.
    InsertRun {
        from: u16,
        len: u8,
        score: i8,
        slope: i8,
    },
    Increment {
        member: u16,
        by: i8,
    },
    Remove {
        member: u16,
    },
    RemoveRanks {
        from: u16,
        len: u8,
    },
    RemoveLast {
        len: u8,
    },
    Rank {
        member: u16,
    },
    Range {
        from: u16,
        len: u8,
    },
    CountBelow {
        score: i8,
    },
    Copy,
}

fn name(member: u16) -> Vec<u8> {
    (member % MEMBERS).to_string().into_bytes()
}

fn widen(score: i8) -> f64 {
    match score {
        i8::MIN => f64::NEG_INFINITY,
        i8::MAX => f64::INFINITY,
        -1 => -0.0,
        _ => f64::from(score / 2),
    }
}

fn sorted(scores: &BTreeMap<Vec<u8>, f64>) -> Vec<(&[u8], f64)> {
    let mut entries: Vec<_> = scores.iter().map(|(member, &score)| (&member[..], score)).collect();
    entries.sort_by(|a, b| a.1.partial_cmp(&b.1).unwrap());
    entries
}

fn ranks(from: u16, len: u8, total: usize) -> Range<usize> {
    let start = usize::from(from) % (total + 1);
    start..total.min(start + usize::from(len))
}

pub fn run(ops: &[Op]) {
    let mut list = Skiplist::new(Hasher::new(ops.len() as u64));
    let mut scores = BTreeMap::new();
    for op in ops {
        apply(op, &mut list, &mut scores);
        list.validate().unwrap();
        assert_eq!(list.len(), scores.len());
    }
    assert_eq!(list.range(0..list.len()).collect::<Vec<_>>(), sorted(&scores));
}

fn apply(op: &Op, list: &mut Skiplist, scores: &mut BTreeMap<Vec<u8>, f64>) {
    let mut insert = |member: u16, score: f64| {
        assert_eq!(list.insert(&name(member), score), scores.insert(name(member), score));
    };
    match *op {
        Op::Insert { member, score } => insert(member, widen(score)),
        Op::InsertRun { from, len, score, slope } => {
            for i in 0..u16::from(len) {
                insert(from.wrapping_add(i), widen(score) + f64::from(slope % 2) * f64::from(i));
            }
        }
        Op::Increment { member, by } => {
            let add = |score: f64| score + f64::from(by);
            list.update(&name(member), |old| old.map(add));
            scores.entry(name(member)).and_modify(|score| *score = add(*score));
            assert_eq!(list.score(&name(member)), scores.get(&name(member)).copied());
        }
        Op::Remove { member } => {
            assert_eq!(list.remove(&name(member)), scores.remove(&name(member)));
        }
        Op::RemoveRanks { from, len } => remove(ranks(from, len, list.len()), list, scores),
        Op::RemoveLast { len } => {
            remove(list.len().saturating_sub(len.into())..list.len(), list, scores);
        }
        Op::Rank { member } => {
            let (member, entries) = (name(member), sorted(scores));
            let rank = entries.iter().position(|entry| entry.0 == member);
            assert_eq!(list.rank(&member), rank.map(|rank| (rank, entries[rank].1)));
        }
        Op::Range { from, len } => {
            let ranks = ranks(from, len, list.len());
            let entries = &sorted(scores)[ranks.clone()];
            assert!(list.range(ranks.clone()).eq(entries.iter().copied()));
            assert!(list.range_rev(ranks).eq(entries.iter().copied().rev()));
        }
        Op::CountBelow { score } => {
            let below = scores.values().filter(|&&other| other < widen(score)).count();
            assert_eq!(list.rank_by_score(|other| other < widen(score)), below);
        }
        Op::Copy => *list = list.clone(),
    }
}

fn remove(ranks: Range<usize>, list: &mut Skiplist, scores: &mut BTreeMap<Vec<u8>, f64>) {
    let members: Vec<_> = sorted(scores)[ranks.clone()].iter().map(|e| e.0.to_vec()).collect();
    scores.retain(|member, _| !members.contains(member));
    list.remove_range(ranks);
}
