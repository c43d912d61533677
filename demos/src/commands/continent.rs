//! `farfield-continent`: a flight from a street to the whole of a generated land.

use crate::continent::{Continent, Size};
use crate::viewer::ViewArgs;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    size: Size,
    #[command(flatten)]
    view: ViewArgs,
}

impl Args {
    pub fn run(self) -> anyhow::Result<()> {
        let Self { size, view } = self;
        let jobs = view.jobs();
        let continent = Continent::load(size, &jobs)?;
        continent.demo().run(vec![Box::new(continent)], &view, &jobs)
    }
}
