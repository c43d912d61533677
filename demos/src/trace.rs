//! The `--trace` flag: every `tracing` span of every thread, in a file for <https://ui.perfetto.dev>.

use std::fmt::Debug;
use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::mpsc;

use anyhow::Context as _;
use tracing::field::Field;
use tracing::span::{Attributes, Id};
use tracing_chrome::{ChromeLayerBuilder, EventOrSpan, FlushGuard};
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};
use tracing_subscriber::registry::Registry;

/// The flag, to be flattened into a program's arguments.
#[derive(clap::Args, Debug)]
pub struct TraceArgs {
    /// Write a trace of all threads, to open in Perfetto
    #[arg(long, global = true, value_name = "FILE.json")]
    trace: Option<PathBuf>,
}

/// Records until it is finished or dropped.
#[must_use = "the trace ends when this is dropped"]
pub struct Trace(Option<Recording>);

struct Recording {
    guard: FlushGuard,
    failures: mpsc::Receiver<io::Error>,
    path: PathBuf,
}

impl TraceArgs {
    /// Starts the trace, if one was asked for. A program does so once.
    pub fn start(&self) -> anyhow::Result<Trace> {
        let Some(path) = &self.trace else { return Ok(Trace(None)) };
        let file = File::create(path)
            .with_context(|| format!("cannot create the trace {}", path.display()))?;
        let (failure, failures) = mpsc::sync_channel(1);
        let (layer, guard) = ChromeLayerBuilder::new()
            .writer(Output { file, failure })
            .include_args(true)
            .include_locations(false)
            .name_fn(Box::new(title))
            .build();
        tracing::subscriber::set_global_default(Registry::default().with(layer.and_then(Titles)))?;
        Ok(Trace(Some(Recording { guard, failures, path: path.clone() })))
    }
}

impl Trace {
    /// Completes the file. Unlike a drop, this reports a failure to write it.
    pub fn finish(self) -> anyhow::Result<()> {
        let Some(Recording { guard, failures, path }) = self.0 else { return Ok(()) };
        drop(guard);
        let written = failures.try_recv().map_or(Ok(()), Err);
        written.with_context(|| format!("cannot write the trace {}", path.display()))
    }
}

/// Sets the first error aside, because `tracing_chrome` would panic on it.
struct Output {
    file: File,
    failure: mpsc::SyncSender<io::Error>,
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        _ = self.file.write_all(bytes).map_err(|error| self.failure.try_send(error));
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Titles a span by its `name` field. All jobs of a graph would otherwise read "job".
struct Titles;

struct Title(String);

impl Layer<Registry> for Titles {
    fn on_new_span(&self, attributes: &Attributes<'_>, id: &Id, context: Context<'_, Registry>) {
        attributes.record(&mut |field: &Field, value: &dyn Debug| {
            if let ("name", Some(span)) = (field.name(), context.span(id)) {
                span.extensions_mut().replace(Title(format!("{value:?}").trim_matches('"').into()));
            }
        });
    }
}

fn title(subject: &EventOrSpan<'_, '_, Registry>) -> String {
    match subject {
        EventOrSpan::Event(event) => event.metadata().name().into(),
        EventOrSpan::Span(span) => {
            span.extensions().get::<Title>().map_or(span.name(), |title| &title.0).into()
        }
    }
}
