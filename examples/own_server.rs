//! Checks a server that lives in this process. This one knows a few string commands, and has a bug.
//!
//! In a real project, the body of `main` is a `#[test]` that ends with `summary.assert_clean()`.

use std::collections::HashMap;
use std::io::{self, BufRead, Read, Write};
use std::time::Duration;

use respcheck::{Campaign, Family, Limit, Target};

#[derive(Default)]
struct TinyServer {
    data: HashMap<Vec<u8>, Vec<u8>>,
    output: HashMap<usize, Vec<u8>>,
}

impl TinyServer {
    fn execute(&mut self, argv: &[Vec<u8>]) -> Vec<u8> {
        let bulk =
            |value: &[u8]| [format!("${}\r\n", value.len()).as_bytes(), value, b"\r\n"].concat();
        match (&argv[0].to_ascii_uppercase()[..], &argv[1..]) {
            (b"GET", [key]) => self.data.get(key).map_or(b"$-1\r\n".into(), |value| bulk(value)),
            (b"SET", [key, value]) => {
                self.data.insert(key.clone(), value.clone());
                b"+OK\r\n".into()
            }
            (b"DEL", keys @ [_, ..]) => {
                // The bug: a key that is named twice is counted twice.
                let count = keys.iter().filter(|&key| self.data.contains_key(key)).count();
                self.data.retain(|key, _| !keys.contains(key));
                format!(":{count}\r\n").into()
            }
            (b"KEYS", [pattern]) if pattern == b"*" => {
                let header = format!("*{}\r\n", self.data.len()).into_bytes();
                header.into_iter().chain(self.data.keys().flat_map(|key| bulk(key))).collect()
            }
            (b"GET" | b"SET" | b"DEL", _) => b"-ERR syntax error\r\n".into(),
            _ => b"-ERR unknown command\r\n".into(),
        }
    }
}

impl Target for TinyServer {
    fn send(&mut self, client: usize, mut bytes: &[u8]) -> io::Result<()> {
        while !bytes.is_empty() {
            let reply = self.execute(&read_request(&mut bytes)?);
            self.output.entry(client).or_default().write_all(&reply)?;
        }
        Ok(())
    }

    fn receive(&mut self, client: usize, into: &mut Vec<u8>, _: Duration) -> io::Result<()> {
        into.append(self.output.entry(client).or_default());
        Ok(())
    }

    fn disconnect(&mut self, client: usize) {
        self.output.remove(&client);
    }
}

fn read_request(input: &mut &[u8]) -> io::Result<Vec<Vec<u8>>> {
    let length = |input: &mut &[u8]| {
        let mut line = String::new();
        input.read_line(&mut line)?;
        line[1..].trim().parse::<usize>().map_err(io::Error::other)
    };
    let argument = |input: &mut &[u8]| {
        let mut argument = vec![0; length(input)?];
        input.read_exact(&mut argument)?;
        input.read_exact(&mut [0; 2]).map(|()| argument)
    };
    (0..length(input)?).map(|_| argument(input)).collect()
}

fn main() -> Result<(), respcheck::Error> {
    let families = vec![Family::String, Family::Generic];
    let campaign = Campaign { families, limit: Limit::Plans(300), ..Campaign::default() };
    let summary = campaign.run(TinyServer::default())?;
    println!("{summary}");
    assert!(summary.new_findings().any(|finding| finding.cause.command == "del"));
    Ok(())
}
