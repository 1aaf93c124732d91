//! The arguments that name what to check.

use std::env;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

use clap::Args;
use respcheck_models::Command;

use crate::check::Error;
use crate::check::rig::TargetRig;
use crate::check::survey::{Identity, Survey};
use crate::check::target::{Address, Embedded, Launch, Remote, Spawned};

#[derive(Args)]
#[command(next_help_heading = "Target")]
pub struct TargetArgs {
    /// An empty server: redis://, rediss:// or unix:// [default: the embedded engine]
    ///
    /// A password goes in the URL or in REDISCLI_AUTH. With --spawn, the URL says where the
    /// spawned server listens, and takes the same placeholders.
    url: Option<String>,
    /// Starts this server, restarts it after a crash or hang, and stops it
    ///
    /// {port} becomes a free port and {dir} a fresh folder. The server must stay in the foreground.
    #[arg(long, value_name = "CMD")]
    spawn: Option<String>,
    /// Whose intended behaviour to demand: redis-7.2, valkey-9.1, other [default: detected]
    #[arg(long, value_name = "NAME")]
    dialect: Option<Identity>,
    /// Certificates to trust for TLS, in place of the system's
    #[arg(long, value_name = "FILE")]
    cacert: Option<PathBuf>,
    /// The client's certificate for TLS
    #[arg(long, value_name = "FILE", requires = "key")]
    cert: Option<PathBuf>,
    /// The client's private key for TLS
    #[arg(long, value_name = "FILE", requires = "cert")]
    key: Option<PathBuf>,
}

pub enum Place {
    Embedded,
    Running(Address),
    Launched(Launch),
}

impl TargetArgs {
    pub fn place(&self) -> Result<Place, Error> {
        let password =
            env::var_os("REDISCLI_AUTH").map(OsStringExt::into_vec).filter(|text| !text.is_empty());
        let (authority, identity) = (self.cacert.clone(), self.cert.clone().zip(self.key.clone()));
        let complete = move |address: Address| {
            address
                .or_password(password.clone())
                .with_certificates(authority.clone(), identity.clone())
        };
        Ok(match (&self.spawn, &self.url) {
            (Some(command), url) => Place::Launched(Launch::at(command, url.as_deref(), complete)?),
            (None, Some(url)) => Place::Running(complete(url.parse()?)),
            (None, None) => Place::Embedded,
        })
    }

    /// Connects to the target, and probes it for the `wanted` commands.
    pub fn first_rig(
        &self,
        place: &Place,
        wanted: &dyn Fn(&Command) -> bool,
    ) -> Result<TargetRig, Error> {
        let dialect = self.dialect.as_ref();
        match place {
            Place::Embedded if dialect.is_none() => Ok(TargetRig::of_engine()),
            Place::Embedded => TargetRig::meet(Box::new(Embedded::default()), dialect, wanted),
            Place::Running(address) => {
                TargetRig::meet(Box::new(Remote::new(address.clone())), dialect, wanted)
            }
            Place::Launched(launch) => {
                TargetRig::meet(Box::new(Spawned::start(launch.clone())?), dialect, wanted)
            }
        }
    }

    /// The arguments that lead `replay` to the same target, without any password.
    pub fn replay_arguments(&self, place: &Place) -> Vec<String> {
        let mut words = match place {
            Place::Embedded => Vec::new(),
            Place::Running(address) => vec![address.to_string()],
            Place::Launched(launch) => launch.arguments(),
        };
        words.extend(
            self.dialect
                .iter()
                .flat_map(|dialect| ["--dialect".into(), dialect.to_string().replace(' ', "-")]),
        );
        for (flag, path) in
            [("--cacert", &self.cacert), ("--cert", &self.cert), ("--key", &self.key)]
        {
            words.extend(path.iter().flat_map(|path| [flag.into(), path.display().to_string()]));
        }
        words
    }
}

impl Place {
    /// A rig for one more job.
    pub fn another_rig(&self, survey: &Survey) -> Result<TargetRig, Error> {
        let Place::Launched(launch) = self else {
            return Ok(TargetRig::surveyed(Box::new(Embedded::default()), survey.clone()));
        };
        let mut rig =
            TargetRig::surveyed(Box::new(Spawned::start(launch.clone())?), survey.clone());
        rig.require_empty()?;
        Ok(rig)
    }
}
