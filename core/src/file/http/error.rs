//! What can go wrong with a request, and whether it is worth repeating.

use std::io::{self, ErrorKind};
use std::time::Duration;

use ureq::http::StatusCode;

#[derive(Clone, Debug, thiserror::Error)]
pub(super) enum HttpError {
    #[error("not a valid http:// or https:// URL")]
    BadUrl,
    #[error("this build cannot read https:// URLs; build it with the cargo feature `https`")]
    NoTls,
    #[error("the server answers {status}{}", advice(*status))]
    Status { status: StatusCode, retry_after: Duration },
    #[error(
        "the server sends a web page instead of the file; use a direct link that needs no login"
    )]
    WebPage,
    #[error("the server sends the file encoded as {0}, which breaks ranges; serve it as it is")]
    Encoded(String),
    #[error("the server sends another range than the one asked for")]
    WrongRange,
    #[error(
        "the server ignores range requests, and the file is larger than the {} MiB that may be downloaded whole; use another server, or a local copy",
        limit_bytes >> 20
    )]
    TooLarge { limit_bytes: u64 },
    #[error("the file has changed on the server since it was opened; open it again")]
    Changed,
    #[error("the file ends before the range does")]
    PastEnd,
    #[error("the server does not answer in time")]
    TimedOut,
    #[error("the server closes the connection before it has answered in full")]
    Dropped,
    #[error("cannot reach the server: {0}")]
    Unreachable(String),
    /// A failure that a retry would not cure, such as a bad certificate or endless redirects.
    #[error("the request fails: {0}")]
    Refused(String),
}

fn advice(status: StatusCode) -> &'static str {
    match status.as_u16() {
        404 | 410 => "; check the URL",
        401 | 403 => "; make the file public, or use a signed link that has not expired",
        429 | 500.. => "; try again later",
        _ => "",
    }
}

impl HttpError {
    /// Whether the same request may succeed a moment later.
    pub(super) fn is_transient(&self) -> bool {
        match self {
            Self::Status { status, .. } => matches!(status.as_u16(), 408 | 429 | 500 | 502..=504),
            Self::TimedOut | Self::Dropped | Self::Unreachable(_) => true,
            _ => false,
        }
    }

    /// How long the server has asked to be left alone.
    pub(super) fn retry_after(&self) -> Duration {
        if let Self::Status { retry_after, .. } = self { *retry_after } else { Duration::ZERO }
    }

    pub(super) fn kind(&self) -> ErrorKind {
        match self {
            Self::BadUrl => ErrorKind::InvalidInput,
            Self::NoTls => ErrorKind::Unsupported,
            Self::Status { status, .. } => match status.as_u16() {
                404 | 410 => ErrorKind::NotFound,
                401 | 403 => ErrorKind::PermissionDenied,
                _ => ErrorKind::Other,
            },
            Self::WebPage | Self::Encoded(_) | Self::WrongRange => ErrorKind::InvalidData,
            Self::TooLarge { .. } => ErrorKind::FileTooLarge,
            Self::Changed => ErrorKind::StaleNetworkFileHandle,
            Self::PastEnd => ErrorKind::UnexpectedEof,
            Self::TimedOut => ErrorKind::TimedOut,
            // `UnexpectedEof` would mean that the file is cut short.
            Self::Dropped => ErrorKind::ConnectionAborted,
            Self::Unreachable(_) | Self::Refused(_) => ErrorKind::Other,
        }
    }
}

impl From<HttpError> for io::Error {
    fn from(error: HttpError) -> Self {
        Self::new(error.kind(), error)
    }
}

impl From<io::Error> for HttpError {
    fn from(error: io::Error) -> Self {
        // This unwraps the errors that ureq has passed through `Read`.
        ureq::Error::from(error).into()
    }
}

impl From<ureq::Error> for HttpError {
    fn from(error: ureq::Error) -> Self {
        use ureq::Error;
        match error {
            Error::Timeout(_) => Self::TimedOut,
            Error::Io(error) => match error.kind() {
                ErrorKind::TimedOut => Self::TimedOut,
                ErrorKind::UnexpectedEof
                | ErrorKind::ConnectionReset
                | ErrorKind::ConnectionAborted
                | ErrorKind::BrokenPipe => Self::Dropped,
                // TLS reports a certificate that is not trusted as invalid data.
                ErrorKind::InvalidData | ErrorKind::OutOfMemory => Self::Refused(error.to_string()),
                _ => Self::Unreachable(error.to_string()),
            },
            Error::HostNotFound | Error::ConnectionFailed | Error::ConnectProxyFailed(_) => {
                Self::Unreachable(error.to_string())
            }
            Error::TlsRequired => Self::NoTls,
            Error::RequireHttpsOnly(_) => Self::Refused("it redirects from https to http".into()),
            Error::BadUri(_) | Error::Http(_) => Self::BadUrl,
            _ => Self::Refused(error.to_string()),
        }
    }
}
