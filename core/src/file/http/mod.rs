//! A world file on a web server, read with range requests.

mod client;
mod error;
mod reply;
mod version;

use std::fmt;
use std::io::{self, Read};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use self::client::Client;
use self::error::HttpError;
use self::reply::Reply;
use self::version::Version;
use super::Source;
use super::header::Header;
use super::source::read_slice;

/// A header holds the checksum of the top of the index, which leads to the checksums of all other
/// chunks. Two files that start with the same header therefore hold the same world.
const HEADER_BYTES: u64 = size_of::<Header>() as u64;

/// When a read has used up its retries, others fail at once for this long. Otherwise each of the
/// streamer's hundreds of reads would wait in turn for a server that is down.
const OUTAGE: Duration = Duration::from_secs(1);

/// How an [`HttpSource`] deals with its server.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct HttpOptions {
    /// How long the server may be silent before a request fails. A slow answer may take longer in
    /// all. Default: 10 s.
    pub timeout: Duration,
    /// How often in a row a request is repeated that brought nothing, because of the connection or
    /// a busy server. The first retry is at once, and the pauses then grow from 0.25 s to 4 s.
    /// Default: 3.
    pub retries: u32,
    /// The largest file that is downloaded whole, into memory, from a server that ignores range
    /// requests. Default: 1 GiB.
    pub max_download_bytes: u64,
}

impl Default for HttpOptions {
    fn default() -> Self {
        Self { timeout: Duration::from_secs(10), retries: 3, max_download_bytes: 1 << 30 }
    }
}

/// A world file on any static web host. It needs the feature `http`, or `https` for such URLs.
///
/// ```no_run
/// use farfield_core::file::{HttpSource, World};
///
/// let world = World::from_source(HttpSource::open("https://example.com/town.ffworld")?)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// Once the server has another world at the URL, every read fails with
/// [`io::ErrorKind::StaleNetworkFileHandle`]. Open the URL again to get the new world.
pub struct HttpSource {
    client: Client,
    options: HttpOptions,
    version: Version,
    supports_ranges: bool,
    /// The rest of the first reply, if that has the whole file. The lock is held during a
    /// download, so that there is only one.
    begun_download: Mutex<Option<Reply>>,
    downloaded: OnceLock<Vec<u8>>,
    /// The failure that reads give without asking the server, and when it happened.
    failure: Mutex<Option<(HttpError, Instant)>>,
}

impl HttpSource {
    /// Asks the server for the start of the file, with the default options.
    ///
    /// # Errors
    /// If the URL is not valid, the server cannot be reached or refuses, or it sends a web page. The
    /// message names the URL.
    pub fn open(url: &str) -> io::Result<Self> {
        Self::open_with(url, &HttpOptions::default())
    }

    /// Like [`open`](Self::open), with other options.
    ///
    /// # Errors
    /// As for [`open`](Self::open), or if the server ignores ranges and the file is larger than
    /// [`HttpOptions::max_download_bytes`].
    pub fn open_with(url: &str, options: &HttpOptions) -> io::Result<Self> {
        let open = || {
            let client = Client::new(url, options.timeout)?;
            let (header, reply) = with_retries(options, |_| read_header(&client))?;
            if reply.is_whole {
                check_download(reply.file_bytes.unwrap_or(0), options)?;
            }
            Ok(Self {
                client,
                options: *options,
                version: Version::new(header, &reply),
                supports_ranges: !reply.is_whole,
                begun_download: Mutex::new(reply.is_whole.then_some(reply)),
                downloaded: OnceLock::new(),
                failure: Mutex::new(None),
            })
        };
        open().map_err(|error: HttpError| io::Error::new(error.kind(), format!("{url}: {error}")))
    }

    /// Whether the server answers range requests. If not, opening the world downloads all of it.
    pub fn supports_ranges(&self) -> bool {
        self.supports_ranges
    }

    /// Repeats an attempt as the options allow, unless an earlier failure still holds.
    fn ask<T>(
        &self,
        mut attempt: impl FnMut(&mut bool) -> Result<T, HttpError>,
    ) -> Result<T, HttpError> {
        match &*lock(&self.failure) {
            Some((HttpError::Changed, _)) => return Err(HttpError::Changed),
            Some((error, since)) if since.elapsed() < OUTAGE => return Err(error.clone()),
            _ => {}
        }
        with_retries(&self.options, &mut attempt).inspect_err(|error| {
            let mut failure = lock(&self.failure);
            let has_changed = matches!(*failure, Some((HttpError::Changed, _)));
            if !has_changed && (error.is_transient() || matches!(error, HttpError::Changed)) {
                *failure = Some((error.clone(), Instant::now()));
            }
        })
    }

    /// Fills the buffer, in as many requests as it takes. Each goes on where the last one ended.
    fn fetch(&self, offset: u64, buffer: &mut [u8]) -> Result<(), HttpError> {
        let (end, mut filled) = (offset + buffer.len() as u64, 0);
        self.ask(|has_advanced| {
            while filled < buffer.len() {
                let (start, rest) = (offset + filled as u64, &mut buffer[filled..]);
                if let Some(file) = self.whole_file(None)? {
                    return read_slice(file, start, rest).map_err(|_| HttpError::PastEnd);
                }
                let mut reply = self.client.get(start..end)?;
                self.version.check(&reply, || self.check_header())?;
                // Even a server that knows ranges may send all of a file that it has not cached.
                if reply.is_whole {
                    self.whole_file(Some(reply))?;
                    continue;
                }
                let (count, outcome) = reply.fill(rest);
                filled += count;
                *has_advanced |= count > 0;
                outcome?;
                if count == 0 {
                    return Err(HttpError::PastEnd);
                }
            }
            Ok(())
        })
    }

    fn check_header(&self) -> Result<(), HttpError> {
        let is_same = read_header(&self.client)?.0 == self.version.header;
        if is_same { Ok(()) } else { Err(HttpError::Changed) }
    }

    /// The whole file, if the server has sent it, or has begun to in the first reply or in `reply`.
    fn whole_file(&self, reply: Option<Reply>) -> Result<Option<&[u8]>, HttpError> {
        let mut begun = lock(&self.begun_download);
        let (mut file, reply) = match (begun.take(), reply) {
            (Some(first), _) => (self.version.header.clone(), first),
            (None, Some(reply)) if self.downloaded.get().is_none() => (Vec::new(), reply),
            (None, _) => return Ok(self.downloaded.get().map(Vec::as_slice)),
        };
        let file_bytes = reply.file_bytes.unwrap_or(0);
        check_download(file_bytes, &self.options)?;
        // If there is not so much memory, reading reports it.
        _ = file.try_reserve_exact((file_bytes as usize).saturating_sub(file.len()));
        let most_bytes = self.options.max_download_bytes.saturating_add(1);
        reply.body.take(most_bytes).read_to_end(&mut file)?;
        check_download(file.len() as u64, &self.options)?;
        if !file.starts_with(&self.version.header) {
            return Err(HttpError::Changed);
        }
        Ok(Some(self.downloaded.get_or_init(|| file)))
    }
}

impl Source for HttpSource {
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let end = offset.checked_add(buffer.len() as u64);
        if end.is_none_or(|end| end > self.version.file_bytes.unwrap_or(u64::MAX)) {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        read_slice(&self.version.header, offset, buffer)
            .or_else(|_| Ok(self.fetch(offset, buffer)?))
    }

    fn check_unchanged(&self) -> io::Result<()> {
        Ok(self.ask(|_| self.check_header())?)
    }
}

impl fmt::Debug for HttpSource {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        // The URL is left out, since it may hold a password or a signature.
        (formatter.debug_struct("HttpSource"))
            .field("file_bytes", &self.version.file_bytes)
            .field("supports_ranges", &self.supports_ranges)
            .finish_non_exhaustive()
    }
}

/// Reads the header, or as much of it as the file has. The reply holds whatever else was sent.
fn read_header(client: &Client) -> Result<(Vec<u8>, Reply), HttpError> {
    let (mut reply, mut header) = (client.get(0..HEADER_BYTES)?, vec![0; HEADER_BYTES as usize]);
    let (count, outcome) = reply.fill(&mut header);
    header.truncate(count);
    outcome.map(|()| (header, reply))
}

fn check_download(bytes: u64, options: &HttpOptions) -> Result<(), HttpError> {
    let limit_bytes = options.max_download_bytes;
    if bytes > limit_bytes { Err(HttpError::TooLarge { limit_bytes }) } else { Ok(()) }
}

/// Repeats an attempt that may succeed later. An attempt sets its flag if it got some way before
/// it failed, and the count of retries then starts again.
fn with_retries<T>(
    options: &HttpOptions,
    mut attempt: impl FnMut(&mut bool) -> Result<T, HttpError>,
) -> Result<T, HttpError> {
    // The first retry is at once, as a server may have just closed an idle connection.
    const PAUSE_MILLISECONDS: [u64; 4] = [0, 250, 1000, 4000];
    let mut retries = 0;
    loop {
        let mut has_advanced = false;
        let error = match attempt(&mut has_advanced) {
            Err(error) if error.is_transient() => error,
            outcome => return outcome,
        };
        if has_advanced {
            retries = 0;
            continue;
        } else if retries == options.retries {
            return Err(error);
        }
        let pause = Duration::from_millis(PAUSE_MILLISECONDS[retries.min(3) as usize]);
        std::thread::sleep(pause.max(error.retry_after().min(options.timeout)));
        retries += 1;
    }
}

/// Nothing that these mutexes guard is left inconsistent by a panic.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
