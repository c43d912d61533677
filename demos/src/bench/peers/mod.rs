//! `bench peers`: other libraries on the same scenes and cameras. Each is a program in
//! `bench-results/peers`, whose README describes what it reads and writes.

mod program;
mod tileset;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{panic, thread};

use anyhow::{Context, ensure};
use farfield_bake::{PartitionOptions, partition};
use farfield_core::glam::DVec3;
use farfield_core::select::{
    Forest, Hysteresis, Metric, Node, Object, ObjectTable, SelectOptions, Selector, View,
    VisibleObjects,
};
use farfield_core::{Bounds, Camera, NodeId, ObjectId, Placement};

use self::program::lens;
use self::tileset::Tileset;
use super::traversal::scenes::{DRIVE_FRAMES, Field, Route, STANDARD_NODES, octrees};
use super::{Goal, Report, Run, RunKey, Samples, Settings};
use crate::city;
use crate::output::tell;

/// The peers need about a kilobyte for each node or object.
const MAX_SIZE: usize = 10_000_000;

/// The peer and Farfield take turns this often.
const ROUNDS: usize = 3;
const FRAMES: usize = 40;
const WARM_UP_FRAMES: usize = 4;

/// The share of ids on which the peer and Farfield may disagree. Libraries round differently, so
/// something on the very edge of a view or a range may be in one list only.
const ROUNDING_SHARE: f64 = 1e-4;

/// The share of ids that may differ for 3d-tiles-renderer, which also leaves out a tile whose box
/// only passes a corner of the view.
const CORNER_SHARE: f64 = 0.02;

/// The screen error that both sides accept in the tileset.
const ERROR_PX: f32 = 1.5;

/// Each that is given is measured.
#[derive(clap::Args)]
#[group(required = true)]
pub(super) struct Programs {
    /// The program built from bench-results/peers/osg
    #[arg(long, value_name = "PROGRAM")]
    osg: Option<PathBuf>,
    /// The program built from bench-results/peers/bevy
    #[arg(long, value_name = "PROGRAM")]
    bevy: Option<PathBuf>,
    /// bench-results/peers/tiles/update.js, after `npm install` in its folder
    #[arg(long, value_name = "PROGRAM")]
    tiles: Option<PathBuf>,
}

/// A node or an object as a peer gets it: a box, and the distance to its centre within which a node
/// opens or an object shows.
struct Item {
    parent: Option<NodeId>,
    bounds: Bounds,
    range: f64,
}

/// The time that one frame's selection took, and the ids that it listed.
struct Frame {
    time: Duration,
    ids: Vec<u32>,
}

#[derive(Clone, Copy)]
struct Peer<'a> {
    name: &'a str,
    program: &'a Path,
    threads: usize,
}

/// How Farfield selects in a comparison.
#[derive(Clone, Copy)]
struct SelectionConfig {
    threads: usize,
    coherence: bool,
}

impl SelectionConfig {
    fn scratch(threads: usize) -> Self {
        Self { threads, coherence: false }
    }

    fn name(self) -> &'static str {
        if self.coherence { "farfield-coherent" } else { "farfield" }
    }
}

/// One library's frame times, and its counts of ids over all frames.
#[derive(Default)]
struct Totals {
    times: Samples,
    listed: usize,
    compared: usize,
    differing: usize,
}

impl Totals {
    fn add(&mut self, frames: &[Frame]) {
        self.times.extend(frames.iter().map(|frame| frame.time));
        self.listed += frames.iter().map(|frame| frame.ids.len()).sum::<usize>();
    }
}

struct Comparison {
    workload: &'static str,
    items: Vec<Item>,
    cameras: Vec<Camera>,
    forest: Forest,
    /// If there is an object table, objects are listed. Otherwise proxies are.
    table: Option<ObjectTable>,
    /// The tileset that the peer reads in place of `items`. With one, opened nodes are listed too.
    tileset: Option<Tileset>,
    options: SelectOptions,
}

pub(super) fn run(
    Programs { osg, bevy, tiles }: Programs,
    settings: &Settings,
    report: &mut Report,
) -> anyhow::Result<()> {
    settings.limit_nodes(MAX_SIZE)?;
    let all = [("forest", osg.clone()), ("forest-drive", osg), ("objects", bevy), ("city", tiles)];
    let given = all.into_iter().filter_map(|(workload, program)| Some((workload, program?)));
    for (workload, program) in settings.chosen(given.collect(), |(name, _)| name)? {
        tell!("measuring {workload}");
        let peer = |name| Peer { name, program: &program, threads: 1 };
        if workload == "forest" {
            let field = octrees(settings.nodes.unwrap_or(STANDARD_NODES), 0);
            let comparison = Comparison::forest(workload, cameras(field.circle, FRAMES), field)?;
            comparison.measure(
                peer("openscenegraph"),
                &[SelectionConfig::scratch(1)],
                settings,
                report,
            )?;
            let speed = report.ratio(
                RunKey::new(workload, "openscenegraph", 1),
                RunKey::new(workload, "farfield", 1),
            );
            report.target(
                "forest: speed over OpenSceneGraph, 1 thread",
                speed,
                Goal::AtLeast(30.0),
            );
            report.note(
                "forest: both sides list the ids of the same proxies, by the distance to the centre, \
                 with no hysteresis or residency. OpenSceneGraph tests a sphere at each inner node \
                 and a box at each proxy, and is spared its render bins.",
            );
        } else if workload == "forest-drive" {
            let field = octrees(settings.nodes.unwrap_or(STANDARD_NODES), 0);
            let comparison =
                Comparison::forest(workload, cameras(field.drive, DRIVE_FRAMES), field)?;
            let coherent = SelectionConfig { threads: 2, coherence: true };
            let configs = [
                SelectionConfig::scratch(1),
                SelectionConfig::scratch(2),
                SelectionConfig { threads: 1, ..coherent },
                coherent,
            ];
            comparison.measure(peer("openscenegraph"), &configs, settings, report)?;
            for (config, label, times) in [
                (configs[0], "1 thread", 30.0),
                (coherent, "with coherence on 2 threads (not like for like)", 100.0),
            ] {
                let ours = RunKey::new(workload, config.name(), config.threads);
                let speed = report.ratio(RunKey::new(workload, "openscenegraph", 1), ours);
                let title = format!("forest-drive: speed over OpenSceneGraph, {label}");
                report.target(&title, speed, Goal::AtLeast(times));
            }
            report.note(
                "forest-drive: the scene and the rule of forest, at 30 m/s and turning 20 degrees a \
                 second. OpenSceneGraph culls a camera on one thread and from scratch, so only \
                 farfield on one thread is like for like.",
            );
        } else if workload == "city" {
            settings.limit_nodes(city::MAX_OBJECTS as usize)?;
            let comparison = Comparison::city(settings.nodes.unwrap_or(100_000) as u32)?;
            comparison.measure(
                peer("3d-tiles-renderer"),
                &[SelectionConfig::scratch(1)],
                settings,
                report,
            )?;
            report.note(
                "city: both sides accept the same screen error, with all that they select loaded, \
                 and the proxies are compared. The peer lists tiles, of proxies or of one LOD step \
                 of a node's objects, and also keeps its cache and its scene graph. Farfield lists \
                 proxies and opened nodes, and leaves objects' LODs to the GPU.",
            );
        } else {
            let comparison = Comparison::objects(settings.nodes.unwrap_or(1_000_000))?;
            let counts = settings.thread_counts();
            for &threads in &counts {
                let peer = Peer { threads, ..peer("bevy") };
                comparison.measure(peer, &[SelectionConfig::scratch(threads)], settings, report)?;
            }
            let best = |variant| {
                let times = counts.iter().filter_map(|&n| report.median_us(workload, variant, n));
                times.fold(f64::MAX, f64::min)
            };
            let speed = best("bevy") / best("farfield");
            report.target(
                "objects: speed over Bevy, each at its best",
                speed,
                Goal::AtLeast(200.0),
            );
            report.note(
                "objects: both sides list the same ids. Bevy checks every entity, so any may move, \
                 and it sorts its list and flags the entities. Farfield walks a tree that was built \
                 beforehand, and also picks LODs.",
            );
        }
    }
    Ok(())
}

impl Comparison {
    /// The forest of `bench traversal`, under the one rule that `osg::LOD` shares with Farfield.
    fn forest(workload: &'static str, cameras: Vec<Camera>, field: Field) -> anyhow::Result<Self> {
        const FRACTION: f32 = 0.0175;
        let (Field { nodes, scale, .. }, mut options) = (field, SelectOptions::default());
        (options.metric, options.bias) =
            (Metric::RelativeHeight { fraction: FRACTION }, scale as f32);
        (options.hysteresis, options.cull_fraction) = (Hysteresis::Fraction(0.0), 0.0);
        let factor = scale / (2.0 * (lens(&cameras[0])?.fov_y / 2.0).tan() * FRACTION) as f64;
        let item = |node: &Node| {
            let range = if node.error > 0.0 { node.bounds.size().x * factor } else { 0.0 };
            Item { parent: node.parent, bounds: node.bounds, range }
        };
        let items = Vec::from_iter(nodes.iter().map(item));
        let mut forest = Forest::new(&nodes)?;
        // This metric would open leaves too, which have nothing beneath them.
        let leaves = (0..).zip(&nodes).filter(|(_, node)| node.error == 0.0);
        leaves.for_each(|(leaf, _)| forest.set_resident(NodeId(leaf), false));
        Ok(Self { workload, items, cameras, forest, table: None, tileset: None, options })
    }

    /// Props, one in every 100 m², that vanish at about 900 m. Every proxy is empty.
    fn objects(count: usize) -> anyhow::Result<Self> {
        let cameras = cameras(Route::Circle { centre: DVec3::Y * 20.0, radius: 200.0 }, FRAMES);
        let mut options = SelectOptions::default();
        options.cull_fraction = 0.0034;
        let detail = options.object_detail(&cameras[0]);
        let (mut rng, side) = (fastrand::Rng::with_seed(1), 10.0 * (count as f64).sqrt());
        let item = |_| {
            let min = DVec3::new(rng.f64() - 0.5, 0.0, rng.f64() - 0.5) * side;
            let size = 1.5 + DVec3::new(rng.f64(), rng.f64(), rng.f64());
            let range = size.length() * (f64::from(detail.cull_factor) + 0.5);
            Item { parent: None, bounds: Bounds { min, max: min + size }, range }
        };
        let items = Vec::from_iter((0..count).map(item));

        let boxes = Vec::from_iter(items.iter().map(|item| item.bounds));
        let error =
            items.iter().map(|item| item.range).fold(0.0, f64::max) as f32 / detail.lod_factor;
        let (mut nodes, mut table) = (Vec::new(), ObjectTable::new());
        for (id, cell) in (0..).map(NodeId).zip(partition(&boxes, &PartitionOptions::default())) {
            let object =
                |&id: &ObjectId| Object::new(id, boxes[id.index()]).with_lod_errors([0.1, 0.4]);
            table.insert(id, &Vec::from_iter(cell.objects.iter().map(object)))?;
            nodes.push(Node::new(cell.parent, cell.bounds, error));
        }
        let (forest, table) = (Forest::new(&nodes)?, Some(table));
        Ok(Self { workload: "objects", items, cameras, forest, table, tileset: None, options })
    }

    /// The generated city, from above the roofs, halfway out from its middle.
    fn city(objects: u32) -> anyhow::Result<Self> {
        let tileset = Tileset::of_city(objects)?;
        let radius = f64::from(city::ground(objects, 1).town_radius()) / 2.0;
        let cameras =
            cameras(Route::Circle { centre: DVec3::new(0.0, 60.0, radius), radius }, FRAMES);
        let mut options = SelectOptions::default();
        options.metric = Metric::ScreenError { pixels: ERROR_PX };
        (options.hysteresis, options.cull_fraction) = (Hysteresis::Fraction(0.0), 0.0);
        let (forest, tileset) = (Forest::read(&tileset.world)?, Some(tileset));
        Ok(Self { workload: "city", items: vec![], cameras, forest, table: None, tileset, options })
    }

    /// Measures the peer, and Farfield in each of `configs`, and fails if they select different
    /// things.
    fn measure(
        &self,
        peer: Peer<'_>,
        configs: &[SelectionConfig],
        settings: &Settings,
        report: &mut Report,
    ) -> anyhow::Result<()> {
        let mut their_totals = Totals::default();
        let mut our_totals = Vec::from_iter(configs.iter().map(|_| Totals::default()));
        for _ in 0..ROUNDS {
            let theirs = self.play_peer(peer.program, peer.threads).with_context(|| {
                format!("cannot run {}, which `make bench-peers` builds", peer.program.display())
            })?;
            ensure!(theirs.len() == self.cameras.len(), "{} did not report every frame", peer.name);
            their_totals.add(&theirs[WARM_UP_FRAMES..]);
            for (&config, totals) in configs.iter().zip(&mut our_totals) {
                // A program inherits the cores of the thread that starts it, so this one must not
                // be pinned.
                let ours = thread::scope(|scope| {
                    scope.spawn(|| self.play(settings, config, &theirs)).join()
                });
                let ours = ours.unwrap_or_else(|payload| panic::resume_unwind(payload))?;
                totals.add(&ours[WARM_UP_FRAMES..]);
                for (theirs, ours) in theirs.iter().zip(ours).skip(WARM_UP_FRAMES) {
                    let ids = match &self.tileset {
                        Some(tileset) => {
                            [tileset.nodes_of_tiles(&theirs.ids), tileset.drawn_nodes(&ours.ids)]
                        }
                        None => [theirs.ids.clone(), ours.ids],
                    };
                    let [theirs, ours] = ids.map(BTreeSet::from_iter);
                    totals.compared += ours.len();
                    totals.differing += ours.symmetric_difference(&theirs).count();
                }
            }
        }
        let share = if self.tileset.is_some() { CORNER_SHARE } else { ROUNDING_SHARE };
        for &Totals { compared, differing, .. } in &our_totals {
            let same = differing as f64 <= compared as f64 * share;
            ensure!(
                same,
                "{} and Farfield disagree about {differing} of {compared} ids",
                peer.name
            );
        }
        let Totals { compared, differing, .. } = our_totals[0];
        report.push(self.row(
            peer.name,
            peer.threads,
            &Totals { compared, differing, ..their_totals },
        ));
        for (&config, totals) in configs.iter().zip(&our_totals) {
            report.push(self.row(config.name(), config.threads, totals));
        }
        Ok(())
    }

    fn row(&self, variant: &str, threads: usize, totals: &Totals) -> Run {
        let frames = ROUNDS * (self.cameras.len() - WARM_UP_FRAMES);
        let size = if self.tileset.is_some() { self.forest.len() } else { self.items.len() };
        Run::new(self.workload, variant, threads, &totals.times)
            .with("size", size)
            .with("listed", totals.listed / frames)
            .with("compared", totals.compared / frames)
            .with("differing", totals.differing as f64 / frames as f64)
    }

    fn play(
        &self,
        settings: &Settings,
        config: SelectionConfig,
        theirs: &[Frame],
    ) -> anyhow::Result<Vec<Frame>> {
        let (jobs, placement) = (settings.jobs(config.threads), Placement::default());
        let (mut selector, mut visible) = (Selector::new(), VisibleObjects::new());
        let mut options = self.options;
        (options.coherence, options.list_ids) = (config.coherence, self.table.is_none());
        // Page faults between two frames would take longer than a frame, and let the workers fall asleep.
        let buffers = Vec::from_iter(theirs.iter().map(|it| vec![u32::MAX; it.ids.len() * 9 / 8]));
        let frame = |(camera, mut ids): (&Camera, Vec<u32>)| {
            let start = Instant::now();
            let view = View::camera(camera);
            selector.select(&jobs, &self.forest, &placement, &[view], &options)?;
            if let Some(table) = &self.table {
                visible.update(&jobs, &selector, table, &view)?;
            }
            let time = start.elapsed();
            ids.clear();
            ids.extend(visible.iter().map(|one| one.id.0));
            for list in selector.cut().lists().into_iter().flatten() {
                ids.extend(list.proxies.iter().map(|node| node.0));
                if self.tileset.is_some() {
                    // Opened nodes get ids of their own, after those of the proxies.
                    ids.extend(list.opened.iter().map(|node| node.0 + self.forest.len() as u32));
                }
            }
            Ok(Frame { time, ids })
        };
        self.cameras.iter().zip(buffers).map(frame).collect()
    }
}

fn cameras(route: Route, frames: usize) -> Vec<Camera> {
    (0..frames).map(|frame| route.camera(frame)).collect()
}
