//! A server's answer to a range request.

use std::io::{self, Cursor, Read};
use std::ops::Range;
use std::time::Duration;

use ureq::Body;
use ureq::http::{HeaderName, Response, StatusCode, header};

use super::error::HttpError;

/// The headers that change when a file does. A server may send either, both or neither.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct Validators {
    etag: Option<String>,
    last_modified: Option<String>,
}

/// Bytes of the file, from the start of the range that was asked for or else from the file's.
pub(super) struct Reply {
    /// Whether the server ignored the range, and sends the whole file.
    pub(super) is_whole: bool,
    /// The length of the whole file, if the server tells.
    pub(super) file_bytes: Option<u64>,
    pub(super) validators: Validators,
    pub(super) body: Box<dyn Read + Send>,
    /// How many bytes of a range are still to come.
    promised_bytes: u64,
}

impl Reply {
    /// Checks the status and the headers of the response to a request for `asked`.
    pub(super) fn new(response: Response<Body>, asked: &Range<u64>) -> Result<Self, HttpError> {
        let (head, body) = response.into_parts();
        let text = |name: HeaderName| Some(head.headers.get(name)?.to_str().ok()?.trim());
        let content_range = text(header::CONTENT_RANGE).and_then(parse_content_range);
        let (file_bytes, promised_bytes) = match (head.status, content_range) {
            (StatusCode::OK, _) => (body.content_length(), 0),
            (StatusCode::PARTIAL_CONTENT, Some((sent, file_bytes)))
                if sent.start == asked.start && !sent.is_empty() =>
            {
                (file_bytes, sent.end - sent.start)
            }
            (StatusCode::PARTIAL_CONTENT, _) => return Err(HttpError::WrongRange),
            // The file ends before the range starts. The body only says so.
            (StatusCode::RANGE_NOT_SATISFIABLE, range) => {
                (range.and_then(|(_, file_bytes)| file_bytes).or(Some(asked.start)), 0)
            }
            (status, _) => {
                let seconds = text(header::RETRY_AFTER).and_then(|seconds| seconds.parse().ok());
                let retry_after = Duration::from_secs(seconds.unwrap_or(0));
                return Err(HttpError::Status { status, retry_after });
            }
        };
        let mut reply = Self {
            is_whole: head.status == StatusCode::OK,
            file_bytes,
            validators: Validators {
                etag: text(header::ETAG).map(|etag| etag.trim_start_matches("W/").into()),
                last_modified: text(header::LAST_MODIFIED).map(Into::into),
            },
            body: Box::new(io::empty()),
            promised_bytes,
        };
        if !head.status.is_success() {
            return Ok(reply);
        }
        reply.body = Box::new(body.into_reader());
        let is_html = text(header::CONTENT_TYPE).is_some_and(|kind| kind.starts_with("text/html"));
        if is_html && (reply.is_whole || asked.start == 0) {
            // Some servers give that type to every file that they do not know.
            let mut start = Vec::new();
            reply.body.by_ref().take(2).read_to_end(&mut start)?;
            if start != b"FF" {
                return Err(HttpError::WebPage);
            }
            reply.body = Box::new(Cursor::new(start).chain(reply.body));
        }
        match text(header::CONTENT_ENCODING) {
            None | Some("" | "identity") => Ok(reply),
            Some(encoding) => Err(HttpError::Encoded(encoding.into())),
        }
    }

    /// Reads until the buffer is full or the reply ends. Returns the number of bytes that were
    /// read, which are good even if the connection then failed.
    pub(super) fn fill(&mut self, buffer: &mut [u8]) -> (usize, Result<(), HttpError>) {
        let promised = usize::try_from(self.promised_bytes).unwrap_or(usize::MAX);
        let wanted = if self.is_whole { buffer.len() } else { buffer.len().min(promised) };
        let mut filled = 0;
        while filled < wanted {
            match self.body.read(&mut buffer[filled..wanted]) {
                Ok(0) if self.is_whole => break,
                Ok(0) => return (filled, Err(HttpError::Dropped)),
                Ok(count) => filled += count,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return (filled, Err(error.into())),
            }
        }
        if !self.is_whole && filled == promised {
            // A connection is used again only once its reply has been read to the end.
            _ = self.body.read(&mut [0]);
        }
        (filled, Ok(()))
    }
}

/// Parses `bytes 0-39/1000` into the range and the file's length. Either may be `*`, which gives
/// an empty range or no length.
fn parse_content_range(text: &str) -> Option<(Range<u64>, Option<u64>)> {
    let (range, file_bytes) = text.strip_prefix("bytes ")?.split_once('/')?;
    let range = match range.split_once('-') {
        Some((first, last)) => first.parse().ok()?..last.parse::<u64>().ok()?.checked_add(1)?,
        None => 0..0,
    };
    Some((range, file_bytes.parse().ok()))
}
