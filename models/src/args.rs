//! A request's arguments, read from left to right.

use crate::Bytes;
use crate::error::{Result, SYNTAX, fail, until_nul};
use crate::number;

/// The arguments after the command's name. Reading past the end is a syntax error.
#[derive(Clone, Copy)]
pub struct Args<'a>(&'a [Bytes]);

impl<'a> Args<'a> {
    pub fn new(args: &'a [Bytes]) -> Self {
        Args(args)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn take(&mut self, count: usize) -> Result<&'a [Bytes]> {
        let (taken, rest) = self.0.split_at_checked(count).ok_or(SYNTAX)?;
        self.0 = rest;
        Ok(taken)
    }

    pub fn next(&mut self) -> Result<&'a Bytes> {
        Ok(&self.take(1)?[0])
    }

    pub fn optional(&mut self) -> Option<&'a Bytes> {
        self.0.split_off_first()
    }

    pub fn rest(&mut self) -> &'a [Bytes] {
        std::mem::take(&mut self.0)
    }

    pub fn integer(&mut self) -> Result<i64> {
        number::integer(self.next()?)
    }

    /// The next argument as a keyword, if any is left.
    pub fn keyword(&mut self) -> Option<String> {
        self.optional().map(|arg| keyword(arg))
    }

    /// Steps over the next argument if it is this upper-case keyword.
    pub fn flag(&mut self, name: &str) -> bool {
        let found = self.0.first().is_some_and(|arg| is_keyword(arg, name));
        self.0 = &self.0[usize::from(found)..];
        found
    }

    /// `numkeys key [key ...] end [COUNT count]`, as LMPOP and ZMPOP take them.
    pub fn multi_pop<E>(
        &mut self,
        end: fn(&mut Args) -> Result<E>,
    ) -> Result<(&'a [Bytes], E, usize)> {
        let key_count =
            number::integer_from(self.next()?, 1, "ERR numkeys should be greater than 0")?;
        let (keys, end) = (self.take(key_count as usize)?, end(self)?);
        let mut count = 1;
        if self.flag("COUNT") {
            count = number::integer_from(self.next()?, 1, "ERR count should be greater than 0")?;
        }
        self.end()?;
        Ok((keys, end, count as usize))
    }

    /// `[LIMIT limit]` and nothing else, as SINTERCARD and ZINTERCARD end. A limit of 0 is none.
    pub fn final_limit(&mut self) -> Result<usize> {
        let mut limit = 0;
        while self.flag("LIMIT") {
            limit = number::integer_from(self.next()?, 0, "ERR LIMIT can't be negative")? as usize;
        }
        self.end()?;
        Ok(if limit == 0 { usize::MAX } else { limit })
    }

    /// Refuses arguments that are left over.
    pub fn end(&self) -> Result<()> {
        if self.is_empty() { Ok(()) } else { fail(SYNTAX) }
    }
}

/// An argument in upper case. Keywords are C strings, so a NUL ends one.
pub fn keyword(arg: &[u8]) -> String {
    String::from_utf8_lossy(until_nul(arg)).to_ascii_uppercase()
}

pub fn is_keyword(arg: &[u8], name: &str) -> bool {
    until_nul(arg).eq_ignore_ascii_case(name.as_bytes())
}
