//! The arguments of the searches.

use super::earth::Position;
use super::{position, unit};
use crate::commands::prelude::*;
use crate::commands::sorted_set::number;
use crate::value::sorted_set::Scores;

/// GEORADIUS, GEORADIUSBYMEMBER or GEOSEARCH, each with its sibling that stores or cannot.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Radius,
    ByMember,
    Search,
}

/// Sizes are in metres.
#[derive(Clone, Copy)]
pub enum Area {
    Circle { radius: f64 },
    Box { width: f64, height: f64 },
}

#[derive(Clone, Copy, PartialEq)]
pub enum Sort {
    Ascending,
    Descending,
}

#[derive(Default)]
pub struct Query<'a> {
    from_member: bool,
    from_position: bool,
    /// Unknown for a member whose score is no position.
    pub centre: Option<Position>,
    pub area: Option<Area>,
    pub unit: f64,
    pub sort: Option<Sort>,
    pub count: Option<usize>,
    pub any: bool,
    pub with_distance: bool,
    pub with_hash: bool,
    pub with_coordinates: bool,
    pub destination: Option<&'a Bytes>,
    pub store_distance: bool,
}

impl<'a> Query<'a> {
    /// Reads what follows the searched key, which holds `scores`.
    pub fn parse(
        &mut self,
        call: &Call,
        args: &mut Args<'a>,
        form: Form,
        scores: &Scores,
    ) -> Result<()> {
        match form {
            Form::Radius => {
                self.centre = Some(position(call, args)?);
                self.circle(call, args)?;
            }
            Form::ByMember if scores.is_empty() => {
                args.next()?;
                // Redis does not look at the radius then, but to refuse a bad one is no fault.
                if let Err(error) = self.circle(call, args)
                    && call.refuses(false)
                {
                    return Err(error);
                }
            }
            Form::ByMember => {
                self.member(args, scores)?;
                self.circle(call, args)?;
            }
            Form::Search => {}
        }
        self.options(call, args, form, scores)?;
        self.check(call, form)
    }

    pub fn has_details(&self) -> bool {
        self.with_distance || self.with_hash || self.with_coordinates
    }

    fn options(
        &mut self,
        call: &Call,
        args: &mut Args<'a>,
        form: Form,
        scores: &Scores,
    ) -> Result<()> {
        while let Some(keyword) = args.keyword() {
            match keyword.as_str() {
                "WITHDIST" => self.with_distance = true,
                "WITHHASH" => self.with_hash = true,
                "WITHCOORD" => self.with_coordinates = true,
                "ANY" => self.any = true,
                "ASC" => call.overriding(self.sort.replace(Sort::Ascending).is_some())?,
                "DESC" => call.overriding(self.sort.replace(Sort::Descending).is_some())?,
                "COUNT" => match args.integer()? {
                    count @ 1.. => self.count = Some(count as usize),
                    _ => return fail("ERR COUNT must be > 0"),
                },
                "STORE" | "STOREDIST" if form != Form::Search && call.command.writes => {
                    self.destination = Some(args.next()?);
                    self.store_distance = keyword == "STOREDIST";
                }
                _ if form != Form::Search => return fail(SYNTAX),
                "STOREDIST" if call.command.writes => self.store_distance = true,
                "FROMMEMBER" if !self.from_position => self.member(args, scores)?,
                "FROMLONLAT" if !self.from_member => {
                    (self.centre, self.from_position) = (Some(position(call, args)?), true);
                }
                "BYRADIUS" if !matches!(self.area, Some(Area::Box { .. })) => {
                    call.overriding(self.area.is_some())?;
                    self.circle(call, args)?
                }
                "BYBOX" if !matches!(self.area, Some(Area::Circle { .. })) => {
                    call.overriding(self.area.is_some())?;
                    self.rectangle(call, args)?
                }
                _ => return fail(SYNTAX),
            }
        }
        Ok(())
    }

    fn member(&mut self, args: &mut Args, scores: &Scores) -> Result<()> {
        let score = scores.get(args.next()?);
        if score.is_none() && !scores.is_empty() {
            return fail("ERR could not decode requested zset member");
        }
        (self.centre, self.from_member) = (score.and_then(|&score| Position::of(score)), true);
        Ok(())
    }

    fn circle(&mut self, call: &Call, args: &mut Args) -> Result<()> {
        let (radius, unit_name) = (args.next()?, args.next()?);
        let radius = number(call, radius, "ERR need numeric radius")?;
        if radius < 0.0 {
            return fail("ERR radius cannot be negative");
        }
        self.unit = unit(call, unit_name)?;
        self.area = Some(Area::Circle { radius: radius * self.unit });
        Ok(())
    }

    fn rectangle(&mut self, call: &Call, args: &mut Args) -> Result<()> {
        let (width, height, unit_name) = (args.next()?, args.next()?, args.next()?);
        let width = number(call, width, "ERR need numeric width")?;
        let height = number(call, height, "ERR need numeric height")?;
        if width < 0.0 || height < 0.0 {
            return fail("ERR height or width cannot be negative");
        }
        self.unit = unit(call, unit_name)?;
        self.area = Some(Area::Box { width: width * self.unit, height: height * self.unit });
        Ok(())
    }

    fn check(&self, call: &Call, form: Form) -> Result<()> {
        let name = [call.argv[0].as_slice()];
        if self.destination.is_some() && self.has_details() {
            let store =
                if form == Form::Search { "GEOSEARCHSTORE" } else { "STORE option in GEORADIUS" };
            return fail(format!(
                "ERR {store} is not compatible with WITHDIST, WITHHASH and WITHCOORD options"
            ));
        }
        if form == Form::Search && !self.from_member && !self.from_position {
            return Err(quoting(
                "ERR exactly one of FROMMEMBER or FROMLONLAT can be specified for {}",
                &name,
            ));
        }
        if form == Form::Search && self.area.is_none() {
            return Err(quoting(
                "ERR exactly one of BYRADIUS and BYBOX can be specified for {}",
                &name,
            ));
        }
        if self.any && self.count.is_none() {
            return fail("ERR the ANY argument requires COUNT argument");
        }
        Ok(())
    }
}
