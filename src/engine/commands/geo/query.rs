//! The arguments of the searches.

use super::{parse_point, parse_unit, position};
use crate::engine::args::Args;
use crate::engine::value::sorted_set::SortedSet;
use crate::engine::{Argv, Error, Result, float};
use crate::structures::geohash::{Area, Point, Shape};

/// Which of the commands asks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Radius { stores: bool },
    ByMember { stores: bool },
    Search,
    SearchStore,
}

impl Form {
    /// Where the searched key stands.
    pub fn source(self) -> usize {
        if self == Form::SearchStore { 2 } else { 1 }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Order {
    Nearest,
    Farthest,
}

#[derive(Clone, Copy)]
enum Centre {
    Given(Point),
    /// Nowhere, if the key is missing.
    Member(Option<Point>),
}

#[derive(Default)]
pub struct Query<'a> {
    centre: Option<Centre>,
    shape: Option<Shape>,
    /// The length in metres of the unit of distances.
    pub unit: f64,
    pub order: Option<Order>,
    pub count: Option<usize>,
    pub any: bool,
    pub with_distance: bool,
    pub with_hash: bool,
    pub with_position: bool,
    pub destination: Option<&'a [u8]>,
    pub store_distance: bool,
}

impl<'a> Query<'a> {
    pub fn parse(argv: Argv<'a>, form: Form, set: Option<&SortedSet>) -> Result<Self> {
        let mut query = Query::default();
        let mut args = Args(&argv[form.source() + 1..]);
        match form {
            Form::Radius { .. } => {
                query.take_point(&mut args)?;
                query.take_circle(&mut args)?;
            }
            Form::ByMember { .. } if set.is_none() => _ = args.words(3)?,
            Form::ByMember { .. } => {
                query.take_member(&mut args, set)?;
                query.take_circle(&mut args)?;
            }
            Form::Search => {}
            Form::SearchStore => query.destination = Some(argv[1]),
        }
        query.take_options(args, form, set)?;
        query.check(argv[0], form)?;
        Ok(query)
    }

    /// The area to search, unless its centre is a member of a missing key.
    pub fn area(&self) -> Option<Area> {
        let (Centre::Given(centre) | Centre::Member(Some(centre))) = self.centre? else {
            return None;
        };
        Some(Area::new(centre, self.shape?))
    }

    /// How many fields follow each member's name in the reply.
    pub fn extras(&self) -> usize {
        usize::from(self.with_distance)
            + usize::from(self.with_hash)
            + usize::from(self.with_position)
    }

    fn take_options(&mut self, mut args: Args<'a>, form: Form, set: Option<&SortedSet>) -> Result {
        let stores =
            matches!(form, Form::Radius { stores: true } | Form::ByMember { stores: true });
        let places = matches!(form, Form::Search | Form::SearchStore);
        while let Some(keyword) = args.keyword() {
            match (&*keyword, self.centre, self.shape) {
                (b"WITHDIST", ..) => self.with_distance = true,
                (b"WITHHASH", ..) => self.with_hash = true,
                (b"WITHCOORD", ..) => self.with_position = true,
                (b"ANY", ..) => self.any = true,
                (b"ASC", ..) => self.order = Some(Order::Nearest),
                (b"DESC", ..) => self.order = Some(Order::Farthest),
                (b"COUNT", ..) => {
                    let count = usize::try_from(args.integer()?).ok().filter(|&count| count > 0);
                    self.count = Some(count.ok_or(Error::new("ERR COUNT must be > 0"))?);
                }
                (b"STORE" | b"STOREDIST", ..) if stores => {
                    self.destination = Some(args.word()?);
                    self.store_distance = &*keyword == b"STOREDIST";
                }
                (b"STOREDIST", ..) if form == Form::SearchStore => self.store_distance = true,
                _ if !places => return Err(Error::SYNTAX),
                (b"FROMMEMBER", None | Some(Centre::Member(_)), _) => {
                    self.take_member(&mut args, set)?
                }
                (b"FROMLONLAT", None | Some(Centre::Given(_)), _) => self.take_point(&mut args)?,
                (b"BYRADIUS", _, None | Some(Shape::Circle { .. })) => {
                    self.take_circle(&mut args)?
                }
                (b"BYBOX", _, None | Some(Shape::Box { .. })) => self.take_box(&mut args)?,
                _ => return Err(Error::SYNTAX),
            }
        }
        Ok(())
    }

    fn take_point(&mut self, args: &mut Args) -> Result {
        self.centre = Some(Centre::Given(parse_point(args.word()?, args.word()?)?));
        Ok(())
    }

    fn take_member(&mut self, args: &mut Args, set: Option<&SortedSet>) -> Result {
        let point = position(set, args.word()?);
        if set.is_some() && point.is_none() {
            return Err(Error::new("ERR could not decode requested zset member"));
        }
        self.centre = Some(Centre::Member(point));
        Ok(())
    }

    fn take_circle(&mut self, args: &mut Args) -> Result {
        let (radius, unit) = (args.word()?, args.word()?);
        let radius = float::parse(radius).ok_or(Error::new("ERR need numeric radius"))?;
        if radius < 0.0 {
            return Err(Error::new("ERR radius cannot be negative"));
        }
        self.unit = parse_unit(unit)?;
        self.shape = Some(Shape::Circle { radius: radius * self.unit });
        Ok(())
    }

    fn take_box(&mut self, args: &mut Args) -> Result {
        let (width, height, unit) = (args.word()?, args.word()?, args.word()?);
        let width = float::parse(width).ok_or(Error::new("ERR need numeric width"))?;
        let height = float::parse(height).ok_or(Error::new("ERR need numeric height"))?;
        if width < 0.0 || height < 0.0 {
            return Err(Error::new("ERR height or width cannot be negative"));
        }
        self.unit = parse_unit(unit)?;
        self.shape = Some(Shape::Box { width: width * self.unit, height: height * self.unit });
        Ok(())
    }

    /// Refuses options that clash or are missing.
    fn check(&self, name: &[u8], form: Form) -> Result {
        if self.destination.is_some() && self.extras() > 0 {
            let store = if form == Form::SearchStore {
                "GEOSEARCHSTORE"
            } else {
                "STORE option in GEORADIUS"
            };
            return Err(format!(
                "ERR {store} is not compatible with WITHDIST, WITHHASH and WITHCOORD options"
            )
            .into());
        }
        if matches!(form, Form::Search | Form::SearchStore)
            && (self.centre.is_none() || self.shape.is_none())
        {
            let choice = if self.centre.is_none() {
                "FROMMEMBER or FROMLONLAT"
            } else {
                "BYRADIUS and BYBOX"
            };
            return Err(Error::quoting(
                "ERR exactly one of {} can be specified for {}",
                &[choice.as_bytes(), name],
            ));
        }
        if self.any && self.count.is_none() {
            return Err(Error::new("ERR the ANY argument requires COUNT argument"));
        }
        Ok(())
    }
}
