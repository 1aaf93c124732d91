//! A client that costs little beside the servers: it only checks that no reply is an error.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpStream};

use anyhow::{Result, bail};
use respcheck::internals::client::write_request;

/// Encoded requests that go out together.
#[derive(Default)]
pub struct Batch {
    bytes: Vec<u8>,
    pub len: usize,
}

/// Each line is a request, split at its spaces.
impl<S: AsRef<str>> FromIterator<S> for Batch {
    fn from_iter<I: IntoIterator<Item = S>>(lines: I) -> Self {
        let mut batch = Batch::default();
        for line in lines {
            write_request(&mut batch.bytes, &line.as_ref().split(' ').collect::<Vec<_>>());
            batch.len += 1;
        }
        batch
    }
}

pub struct Client {
    stream: BufReader<TcpStream>,
    line: String,
}

impl Client {
    pub fn connect(port: u16) -> io::Result<Client> {
        let stream = TcpStream::connect((Ipv4Addr::LOCALHOST, port))?;
        stream.set_nodelay(true)?;
        Ok(Client { stream: BufReader::with_capacity(1 << 18, stream), line: String::new() })
    }

    /// Sends the batch and waits for all its replies.
    pub fn run(&mut self, batch: &Batch) -> Result<()> {
        self.stream.get_mut().write_all(&batch.bytes)?;
        self.receive(batch.len, &mut io::sink())
    }

    /// Returns the strings in the reply, joined.
    pub fn ask(&mut self, line: &str) -> Result<String> {
        self.stream.get_mut().write_all(&Batch::from_iter([line]).bytes)?;
        let mut text = Vec::new();
        self.receive(1, &mut text)?;
        Ok(String::from_utf8(text)?)
    }

    fn receive(&mut self, mut missing: usize, strings: &mut impl Write) -> Result<()> {
        while missing > 0 {
            missing -= 1;
            self.line.clear();
            self.stream.read_line(&mut self.line)?;
            match self.line.trim_end().split_at_checked(1) {
                Some(("+" | ":", _) | (_, "-1")) => {}
                Some(("*", count)) => missing += count.parse::<usize>()?,
                Some(("$", size)) => {
                    io::copy(&mut (&mut self.stream).take(size.parse::<u64>()? + 2), strings)?;
                }
                _ => bail!("the server replied {:?}", self.line),
            }
        }
        Ok(())
    }
}
