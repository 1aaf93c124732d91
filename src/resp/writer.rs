//! Writes replies straight into a client's output, in the shapes of its protocol version.

/// The most output that a client can have waiting, and so the largest reply.
pub const MAX_OUTPUT: usize = 1 << 30;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Protocol {
    #[default]
    Resp2 = 2,
    Resp3 = 3,
}

/// A place in the output, at which a header can be inserted once its length is known.
#[derive(Clone, Copy)]
pub struct Mark(usize);

pub struct Writer<'a> {
    out: &'a mut Vec<u8>,
    pub protocol: Protocol,
    /// Strings that would take the output past this size are left out, and only measured.
    pub limit: usize,
    left_out: usize,
}

impl<'a> Writer<'a> {
    #[inline]
    pub fn new(out: &'a mut Vec<u8>, protocol: Protocol) -> Self {
        Writer { out, protocol, limit: MAX_OUTPUT, left_out: 0 }
    }

    #[inline]
    pub fn is_resp3(&self) -> bool {
        self.protocol == Protocol::Resp3
    }

    #[inline]
    pub fn ok(&mut self) {
        self.out.extend_from_slice(b"+OK\r\n");
    }

    pub fn simple(&mut self, text: &str) {
        self.line(b'+', text.as_bytes());
    }

    /// The text starts with its code, such as `ERR`. Line ends in it become spaces.
    pub fn error(&mut self, text: &[u8]) {
        self.out.push(b'-');
        self.out.extend(text.iter().map(|&byte| if b"\r\n".contains(&byte) { b' ' } else { byte }));
        self.out.extend_from_slice(b"\r\n");
    }

    /// Takes any integer type, and `bool` as 0 or 1. Saturates at `i64::MAX`.
    #[inline]
    pub fn integer(&mut self, value: impl TryInto<i64>) {
        self.number(b':', value.try_into().unwrap_or(i64::MAX));
    }

    #[inline]
    pub fn bulk(&mut self, bytes: &[u8]) {
        self.bulk_of([bytes]);
    }

    /// One bulk string, joined from its parts.
    #[inline]
    pub fn bulk_of<const N: usize>(&mut self, parts: [&[u8]; N]) {
        let len: usize = parts.iter().map(|part| part.len()).sum();
        if self.leaves_out(len) {
            return;
        }
        self.out.reserve(len + 16);
        self.number(b'$', len as i64);
        parts.iter().for_each(|part| self.out.extend_from_slice(part));
        self.out.extend_from_slice(b"\r\n");
    }

    /// An integer as a bulk string.
    #[inline]
    pub fn bulk_integer(&mut self, value: impl itoa::Integer) {
        self.bulk(itoa::Buffer::new().format(value).as_bytes());
    }

    #[inline]
    pub fn bulk_or_null(&mut self, bytes: Option<&[u8]>) {
        match bytes {
            Some(bytes) => self.bulk(bytes),
            None => self.null(),
        }
    }

    /// A number already in text: a double in RESP3, a bulk string in RESP2.
    #[inline]
    pub fn double_text(&mut self, text: &[u8]) {
        if self.is_resp3() { self.line(b',', text) } else { self.bulk(text) }
    }

    /// Text for people: a verbatim string in RESP3, a bulk string in RESP2.
    pub fn verbatim(&mut self, text: &str) {
        if !self.is_resp3() {
            return self.bulk(text.as_bytes());
        }
        if self.leaves_out(text.len()) {
            return;
        }
        self.number(b'=', text.len() as i64 + 4);
        self.out.extend_from_slice(format!("txt:{text}\r\n").as_bytes());
    }

    #[inline]
    pub fn null(&mut self) {
        self.out.extend_from_slice(if self.is_resp3() { b"_\r\n" } else { b"$-1\r\n" });
    }

    #[inline]
    pub fn null_array(&mut self) {
        self.out.extend_from_slice(if self.is_resp3() { b"_\r\n" } else { b"*-1\r\n" });
    }

    #[inline]
    pub fn array(&mut self, len: usize) {
        self.number(b'*', len as i64);
    }

    /// An array of bulk strings.
    pub fn bulks(
        &mut self,
        items: impl IntoIterator<Item: AsRef<[u8]>, IntoIter: ExactSizeIterator>,
    ) {
        let items = items.into_iter();
        self.array(items.len());
        items.for_each(|item| self.bulk(item.as_ref()));
    }

    /// A set in RESP3, an array in RESP2.
    #[inline]
    pub fn set(&mut self, len: usize) {
        self.number(if self.is_resp3() { b'~' } else { b'*' }, len as i64);
    }

    /// A map in RESP3, a flat array in RESP2.
    #[inline]
    pub fn map(&mut self, pairs: usize) {
        if self.is_resp3() { self.number(b'%', pairs as i64) } else { self.array(pairs * 2) }
    }

    /// An array of pairs in RESP3, a flat array in RESP2. Each pair starts with [`Self::pair`].
    #[inline]
    pub fn pairs(&mut self, pairs: usize) {
        self.array(if self.is_resp3() { pairs } else { pairs * 2 });
    }

    #[inline]
    pub fn pair(&mut self) {
        if self.is_resp3() {
            self.array(2);
        }
    }

    #[inline]
    pub fn mark(&self) -> Mark {
        Mark(self.out.len())
    }

    #[inline]
    pub fn size_since(&self, mark: Mark) -> usize {
        self.out.len() - mark.0
    }

    /// Writes a header before everything since the mark, as in
    /// `reply.insert(mark, |header| header.array(found))`. Later marks go stale.
    #[inline]
    pub fn insert(&mut self, mark: Mark, write: impl FnOnce(&mut Self)) {
        let end = self.out.len();
        write(self);
        let size = self.out.len() - end;
        self.out[mark.0..].rotate_right(size);
    }

    /// Makes the items since the mark a page of a scan.
    pub fn scan_page(&mut self, mark: Mark, cursor: u64, items: usize) {
        self.insert(mark, |header| {
            header.array(2);
            header.bulk_integer(cursor);
            header.array(items);
        });
    }

    /// Takes back everything since the mark.
    pub fn rewind(&mut self, mark: Mark) {
        self.out.truncate(mark.0);
        self.left_out = 0;
    }

    /// If strings were left out, at least how large the output would be with them.
    #[inline]
    pub fn overflow(&self) -> Option<usize> {
        (self.left_out > 0).then(|| self.out.len() + self.left_out)
    }

    /// Whether a string of this length would pass the limit. It is then only counted.
    #[inline]
    fn leaves_out(&mut self, len: usize) -> bool {
        let passes = self.out.len() + len > self.limit;
        if passes {
            self.left_out += len + 1;
        }
        passes
    }

    #[inline]
    fn number(&mut self, kind: u8, value: i64) {
        let digit = |value: i64| b'0' + value as u8;
        match value {
            0..10 => self.out.extend_from_slice(&[kind, digit(value), b'\r', b'\n']),
            10..100 => {
                let line = [kind, digit(value / 10), digit(value % 10), b'\r', b'\n'];
                self.out.extend_from_slice(&line);
            }
            _ => self.line(kind, itoa::Buffer::new().format(value).as_bytes()),
        }
    }

    fn line(&mut self, kind: u8, text: &[u8]) {
        self.out.push(kind);
        self.out.extend_from_slice(text);
        self.out.extend_from_slice(b"\r\n");
    }
}
