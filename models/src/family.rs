//! The groups that commands belong to.

/// A group of commands, as `--only` names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Family {
    String,
    Bitmap,
    Hash,
    List,
    Set,
    SortedSet,
    HyperLogLog,
    Geo,
    Stream,
    Generic,
    Transactions,
    Connection,
    /// Cursor walks under concurrent writes. Its commands belong to the other families.
    Scan,
}

impl Family {
    pub const ALL: [Family; 13] = [
        Family::String,
        Family::Bitmap,
        Family::Hash,
        Family::List,
        Family::Set,
        Family::SortedSet,
        Family::HyperLogLog,
        Family::Geo,
        Family::Stream,
        Family::Generic,
        Family::Transactions,
        Family::Connection,
        Family::Scan,
    ];

    /// As `--only` takes it.
    pub fn name(self) -> &'static str {
        match self {
            Family::String => "string",
            Family::Bitmap => "bitmap",
            Family::Hash => "hash",
            Family::List => "list",
            Family::Set => "set",
            Family::SortedSet => "sorted-set",
            Family::HyperLogLog => "hyperloglog",
            Family::Geo => "geo",
            Family::Stream => "stream",
            Family::Generic => "generic",
            Family::Transactions => "transactions",
            Family::Connection => "connection",
            Family::Scan => "scan",
        }
    }
}
