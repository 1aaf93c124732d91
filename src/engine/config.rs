//! What shapes values in memory: the encoding thresholds, and the hash function.

use std::ops::RangeInclusive;

use crate::structures::hll::DEFAULT_SPARSE_LIMIT;
use crate::structures::table::Hasher;

/// A threshold that CONFIG reads and writes.
pub struct Threshold {
    pub name: &'static str,
    pub range: RangeInclusive<i64>,
    /// Takes sizes such as `4kb`.
    pub takes_units: bool,
    pub get: fn(&Config) -> i64,
    pub set: fn(&mut Config, i64),
}

impl Threshold {
    /// Its name, and the one from the time of ziplists if it is that old.
    pub fn names(&self) -> impl Iterator<Item = String> {
        let is_old = self.name.contains("listpack") && !self.name.starts_with("set");
        [self.name.to_owned()]
            .into_iter()
            .chain(is_old.then(|| self.name.replace("listpack", "ziplist")))
    }
}

macro_rules! thresholds {
    ($($name:literal $field:ident: $type:ty = $default:expr, $range:expr;)*) => {
        #[derive(Clone)]
        pub struct Config {
            /// Every table uses it, so that a cursor stays good when a value is replaced.
            pub hasher: Hasher,
            $(pub $field: $type,)*
        }

        impl Config {
            pub fn new(hasher: Hasher) -> Self {
                Config { hasher, $($field: $default,)* }
            }
        }

        pub const THRESHOLDS: &[Threshold] = &[$(Threshold {
            name: $name,
            range: $range.0,
            takes_units: $range.1,
            get: |config| config.$field as i64,
            set: |config, value| config.$field = value as $type,
        },)*];
    };
}

const COUNTS: (RangeInclusive<i64>, bool) = (0..=i64::MAX, false);
const SIZES: (RangeInclusive<i64>, bool) = (0..=i64::MAX, true);
const INTS: (RangeInclusive<i64>, bool) = (i32::MIN as i64..=i32::MAX as i64, false);

thresholds! {
    "hash-max-listpack-entries" hash_max_listpack_entries: usize = 512, COUNTS;
    "hash-max-listpack-value" hash_max_listpack_value: usize = 64, SIZES;
    "hll-sparse-max-bytes" hll_sparse_max_bytes: usize = DEFAULT_SPARSE_LIMIT, SIZES;
    "list-max-listpack-size" list_max_listpack_size: i32 = -2, INTS;
    "set-max-intset-entries" set_max_intset_entries: usize = 512, COUNTS;
    "set-max-listpack-entries" set_max_listpack_entries: usize = 128, COUNTS;
    "set-max-listpack-value" set_max_listpack_value: usize = 64, COUNTS;
    "stream-node-max-bytes" stream_node_max_bytes: usize = 4096, SIZES;
    "stream-node-max-entries" stream_node_max_entries: usize = 100, COUNTS;
    "zset-max-listpack-entries" zset_max_listpack_entries: usize = 128, COUNTS;
    "zset-max-listpack-value" zset_max_listpack_value: usize = 64, SIZES;
}
