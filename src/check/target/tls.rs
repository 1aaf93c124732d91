//! TLS for `rediss://`, with redis-cli's options.

use std::io;
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName};
use rustls::{ClientConfig, ClientConnection, RootCertStore, StreamOwned};

use super::Address;

#[derive(Clone, Default)]
pub struct Options {
    /// Trusted in place of the system's certificates.
    authority: Option<PathBuf>,
    /// The client's certificate and its key.
    identity: Option<(PathBuf, PathBuf)>,
    config: OnceLock<Arc<ClientConfig>>,
}

impl Address {
    /// Sets the PEM files for TLS: the certificates to trust, and the client's certificate and key.
    pub fn with_certificates(
        mut self,
        authority: Option<PathBuf>,
        identity: Option<(PathBuf, PathBuf)>,
    ) -> Self {
        self.tls = Options { authority, identity, config: OnceLock::new() };
        self
    }
}

impl Options {
    pub(super) fn wrap(
        &self,
        host: &str,
        socket: TcpStream,
    ) -> io::Result<StreamOwned<ClientConnection, TcpStream>> {
        let config = match self.config.get() {
            Some(config) => config,
            None => {
                let config = Arc::new(self.load()?);
                self.config.get_or_init(|| config)
            }
        };
        let name = ServerName::try_from(host.to_owned()).map_err(io::Error::other)?;
        let connection = ClientConnection::new(config.clone(), name).map_err(io::Error::other)?;
        Ok(StreamOwned::new(connection, socket))
    }

    fn load(&self) -> io::Result<ClientConfig> {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(match &self.authority {
            Some(path) => certificates(path)?,
            None => rustls_native_certs::load_native_certs().certs,
        });
        #[expect(
            deprecated,
            reason = "ring builds anywhere; test traffic needs no post-quantum keys"
        )]
        let builder =
            ClientConfig::builder_with_provider(rustls::crypto::ring::default_provider().into());
        let builder = builder
            .with_safe_default_protocol_versions()
            .map_err(io::Error::other)?
            .with_root_certificates(roots);
        let Some((certificate, key)) = &self.identity else {
            return Ok(builder.with_no_client_auth());
        };
        let key = PrivateKeyDer::from_pem_file(key).map_err(unreadable(key))?;
        builder.with_client_auth_cert(certificates(certificate)?, key).map_err(io::Error::other)
    }
}

fn certificates(path: &Path) -> io::Result<Vec<CertificateDer<'static>>> {
    CertificateDer::pem_file_iter(path).and_then(Iterator::collect).map_err(unreadable(path))
}

fn unreadable(path: &Path) -> impl Fn(rustls::pki_types::pem::Error) -> io::Error {
    move |error| io::Error::other(format!("{}: {error}", path.display()))
}
