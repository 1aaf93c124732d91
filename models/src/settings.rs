//! The thresholds at which values change their encoding. All are inclusive.

use crate::Rules;

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub hash_max_listpack_entries: i64,
    pub hash_max_listpack_value: i64,
    pub set_max_intset_entries: i64,
    pub set_max_listpack_entries: i64,
    pub set_max_listpack_value: i64,
    pub zset_max_listpack_entries: i64,
    pub zset_max_listpack_value: i64,
    /// A count of elements or, from -1 to -5, a size of 4 to 64 KB.
    pub list_max_listpack_size: i64,
    pub stream_node_max_entries: i64,
    pub stream_node_max_bytes: i64,
    pub hll_sparse_max_bytes: i64,
}

impl Default for Settings {
    fn default() -> Self {
        Settings {
            hash_max_listpack_entries: 512,
            hash_max_listpack_value: 64,
            set_max_intset_entries: 512,
            set_max_listpack_entries: 128,
            set_max_listpack_value: 64,
            zset_max_listpack_entries: 128,
            zset_max_listpack_value: 64,
            list_max_listpack_size: -2,
            stream_node_max_entries: 100,
            stream_node_max_bytes: 4096,
            hll_sparse_max_bytes: 3000,
        }
    }
}

impl Settings {
    pub fn of(rules: &Rules) -> Self {
        let mut settings = Settings::default();
        for (name, value) in &rules.settings {
            if let (Some(setting), Ok(value)) = (settings.named(name.as_bytes()), value.parse()) {
                *setting = value;
            }
        }
        settings
    }

    /// The threshold of that CONFIG name, in any letter case.
    pub fn named(&mut self, name: &[u8]) -> Option<&mut i64> {
        Some(match name.to_ascii_lowercase().as_slice() {
            b"hash-max-listpack-entries" | b"hash-max-ziplist-entries" => {
                &mut self.hash_max_listpack_entries
            }
            b"hash-max-listpack-value" | b"hash-max-ziplist-value" => {
                &mut self.hash_max_listpack_value
            }
            b"set-max-intset-entries" => &mut self.set_max_intset_entries,
            b"set-max-listpack-entries" => &mut self.set_max_listpack_entries,
            b"set-max-listpack-value" => &mut self.set_max_listpack_value,
            b"zset-max-listpack-entries" | b"zset-max-ziplist-entries" => {
                &mut self.zset_max_listpack_entries
            }
            b"zset-max-listpack-value" | b"zset-max-ziplist-value" => {
                &mut self.zset_max_listpack_value
            }
            b"list-max-listpack-size" | b"list-max-ziplist-size" => {
                &mut self.list_max_listpack_size
            }
            b"stream-node-max-entries" => &mut self.stream_node_max_entries,
            b"stream-node-max-bytes" => &mut self.stream_node_max_bytes,
            b"hll-sparse-max-bytes" => &mut self.hll_sparse_max_bytes,
            _ => return None,
        })
    }
}
