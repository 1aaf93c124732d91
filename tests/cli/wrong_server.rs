//! A server with a fault, on a free port.

use std::io::{ErrorKind, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::thread;
use std::time::Duration;

use respcheck::internals::resp::{Parsed, Parser};
use respcheck::{Remote, Target};

use crate::faulty::{Call, Faulty};
use crate::process::Process;

pub struct WrongServer {
    pub url: String,
    _server: Process,
}

impl WrongServer {
    pub fn start(fault: fn(&mut Call)) -> Self {
        let (server, listener) = (Process::in_memory(), TcpListener::bind("127.0.0.1:0").unwrap());
        let (upstream, url) = (
            format!("redis://127.0.0.1:{}", server.port),
            format!("redis://{}", listener.local_addr().unwrap()),
        );
        thread::spawn(move || {
            for socket in listener.incoming() {
                let upstream = upstream.parse().unwrap();
                thread::spawn(move || relay(socket?, Faulty::over(Remote::new(upstream), fault)));
            }
        });
        WrongServer { url, _server: server }
    }
}

fn relay(mut socket: TcpStream, mut target: Faulty) -> std::io::Result<()> {
    socket.set_nodelay(true)?;
    socket.set_read_timeout(Some(Duration::from_millis(1)))?;
    let (mut input, mut chunk) = (Vec::new(), vec![0; 1 << 16]);
    target.send(0, b"")?;
    loop {
        match socket.read(&mut chunk) {
            Ok(0) => return Ok(()),
            Ok(length) => input.extend(&chunk[..length]),
            Err(error) if error.kind() == ErrorKind::WouldBlock => {}
            Err(error) => return Err(error),
        }
        let mut whole = 0;
        while let Ok(Parsed::Multibulk { size }) =
            Parser::default().parse(&input[whole..], &mut Vec::new())
        {
            whole += size;
        }
        target.send(0, input.drain(..whole).as_slice())?;
        let mut output = Vec::new();
        target.receive(0, &mut output, Duration::ZERO)?;
        socket.write_all(&output)?;
    }
}
