//! What shapes values in memory: the encoding thresholds, and the hash function.

use std::ops::RangeInclusive;

use crate::structures::table::Hasher;

/// A threshold that CONFIG reads and writes.
pub struct Threshold {
    pub name: &'static str,
    pub range: RangeInclusive<i64>,
    pub get: fn(&Config) -> i64,
    pub set: fn(&mut Config, i64),
}

macro_rules! thresholds {
    ($($name:literal $field:ident: $type:ty = $default:literal in $range:expr,)*) => {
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
            range: $range,
            get: |config| config.$field as i64,
            set: |config, value| config.$field = value as $type,
        },)*];
    };
}

const SIZES: RangeInclusive<i64> = 0..=i64::MAX;
const INTS: RangeInclusive<i64> = i32::MIN as i64..=i32::MAX as i64;

thresholds! {
    "hash-max-listpack-entries" hash_max_listpack_entries: usize = 512 in SIZES,
    "hash-max-listpack-value" hash_max_listpack_value: usize = 64 in SIZES,
    "hll-sparse-max-bytes" hll_sparse_max_bytes: usize = 3000 in SIZES,
    "list-max-listpack-size" list_max_listpack_size: i32 = -2 in INTS,
    "set-max-intset-entries" set_max_intset_entries: usize = 512 in SIZES,
    "set-max-listpack-entries" set_max_listpack_entries: usize = 128 in SIZES,
    "set-max-listpack-value" set_max_listpack_value: usize = 64 in SIZES,
    "stream-node-max-bytes" stream_node_max_bytes: usize = 4096 in SIZES,
    "stream-node-max-entries" stream_node_max_entries: usize = 100 in SIZES,
    "zset-max-listpack-entries" zset_max_listpack_entries: usize = 128 in SIZES,
    "zset-max-listpack-value" zset_max_listpack_value: usize = 64 in SIZES,
}
