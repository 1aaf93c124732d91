//! What a model knows about the server that it judges.

use std::collections::{BTreeMap, BTreeSet};

/// Whose server it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Product {
    Redis,
    Valkey,
    /// Judged as the reference, but free to follow what any other dialect intends.
    Other,
}

/// The intended behaviour of one release.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dialect {
    pub product: Product,
    pub version: (u32, u32, u32),
}

impl Dialect {
    /// The one dialect whose error texts, error precedence and encodings are judged in full.
    pub const REFERENCE: Dialect = Dialect { product: Product::Redis, version: (8, 8, 0) };

    /// Whether it behaves as Redis has since that release. Valkey parted from Redis at 7.2.
    pub fn since(self, major: u32, minor: u32) -> bool {
        let release = match self.product {
            Product::Redis => self.version,
            Product::Valkey => (7, 2, 4),
            Product::Other => Dialect::REFERENCE.version,
        };
        release >= (major, minor, 0)
    }
}

/// A difference that runs through everything, so it is reported once and then overlooked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Quirk {
    /// `+text` where a bulk string belongs.
    SimpleForBulk,
    /// A bulk string where `+OK` and the like belong.
    BulkForSimple,
    /// The right number, written another way: `1.0` for `1`.
    FloatText,
    /// An integer reply for a float that happens to be whole.
    IntegerForFloat,
    /// An error whose code is absent, or is not its first word: `ERR WRONGTYPE …`.
    ErrorCode,
    /// A write that changes nothing aborts the transactions that watch its keys.
    IdleWriteTripsWatch,
    /// Geo searches miss members when they or the centre lie on an upper edge of the map.
    GeoUpperEdge,
    /// They miss members that are inside a box by the great circle, but not along their parallel.
    GeoBoxRim,
    /// They miss members at high latitudes when the area reaches past a pole.
    GeoPastPole,
    /// They miss members of areas that are hundreds of kilometres across.
    GeoLargeArea,
    /// On a missing key they find nothing, without checking their arguments.
    GeoUnchecked,
    /// A result stored over a key of another type wakes no client that waits for it.
    StoreWakesNobody,
    /// Once any command has read a number that is out of range, SORT refuses good numbers too.
    SortStaysFailed,
    // The rest are never suspected, so each of their shapes is a finding until a baseline names them.
    /// A stream's counters that were given false or huge values count on into negative numbers.
    CountersGoNegative,
    /// A group's lag and entries-read are off once entries have been trimmed or deleted.
    LagAfterRemoval,
    /// They are off once XCLAIM LASTID has moved the group.
    LagAfterLastId,
    /// A BITFIELD that only grows its string, since each write fails, does not trip WATCH.
    FailedBitfieldTripsNoWatch,
    /// In a large hash, a deadline in the last seconds before 2^63 ms wraps around.
    FarFieldDeadlineWraps,
}

impl Quirk {
    pub const ALL: [Quirk; 18] = [
        Quirk::SimpleForBulk,
        Quirk::BulkForSimple,
        Quirk::FloatText,
        Quirk::IntegerForFloat,
        Quirk::ErrorCode,
        Quirk::IdleWriteTripsWatch,
        Quirk::GeoUpperEdge,
        Quirk::GeoBoxRim,
        Quirk::GeoPastPole,
        Quirk::GeoLargeArea,
        Quirk::GeoUnchecked,
        Quirk::StoreWakesNobody,
        Quirk::SortStaysFailed,
        Quirk::CountersGoNegative,
        Quirk::LagAfterRemoval,
        Quirk::LagAfterLastId,
        Quirk::FailedBitfieldTripsNoWatch,
        Quirk::FarFieldDeadlineWraps,
    ];

    /// Whether one command alone may get it wrong too.
    pub fn may_be_local(self) -> bool {
        self <= Quirk::IdleWriteTripsWatch
    }

    /// Whether it is about how replies are written.
    pub fn is_about_form(self) -> bool {
        self <= Quirk::ErrorCode
    }

    /// As scripts and baselines spell it.
    pub fn name(self) -> &'static str {
        match self {
            Quirk::SimpleForBulk => "simple string for bulk string",
            Quirk::BulkForSimple => "bulk string for simple string",
            Quirk::FloatText => "float text",
            Quirk::IntegerForFloat => "integer for float",
            Quirk::ErrorCode => "error code",
            Quirk::IdleWriteTripsWatch => "a write that changes nothing trips watch",
            Quirk::GeoUpperEdge => "geo search misses members at an upper edge",
            Quirk::GeoBoxRim => "geo search misses members at the rim of a wide box",
            Quirk::GeoPastPole => "geo search past a pole misses members",
            Quirk::GeoLargeArea => "geo search of a large area misses members",
            Quirk::GeoUnchecked => "geo search of a missing key takes any arguments",
            Quirk::StoreWakesNobody => "store over another type wakes nobody",
            Quirk::CountersGoNegative => "stream counters go negative",
            Quirk::LagAfterRemoval => "lag is wrong after entries are removed",
            Quirk::LagAfterLastId => "lag is wrong after xclaim lastid",
            Quirk::FailedBitfieldTripsNoWatch => "failed bitfield trips no watch",
            Quirk::FarFieldDeadlineWraps => "a far field deadline wraps around",
            Quirk::SortStaysFailed => "sort fails after any number out of range",
        }
    }
}

/// What is demanded of one server.
#[derive(Clone, Debug)]
pub struct Rules {
    pub dialect: Dialect,
    /// Differences that are accepted.
    pub overlooked: BTreeSet<Quirk>,
    /// HyperLogLogs are strings in Redis's format. If not, they are opaque and judged by bounds.
    pub redis_hll: bool,
    /// OBJECT ENCODING is judged.
    pub encodings: bool,
    /// How many separate databases there are.
    pub databases: usize,
    /// The thresholds at the start, by CONFIG name, where they are not the defaults.
    pub settings: BTreeMap<String, String>,
}

impl Rules {
    /// Redis 8.8.0 in its default configuration.
    pub fn reference() -> Self {
        Rules {
            dialect: Dialect::REFERENCE,
            overlooked: BTreeSet::new(),
            redis_hll: true,
            encodings: true,
            databases: 16,
            settings: BTreeMap::new(),
        }
    }
}
