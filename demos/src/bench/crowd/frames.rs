//! Whole frames of a far crowd, against the same frames with `--plain-crowd`.

use farfield_core::crowd::Crowd;
use farfield_core::glam::Quat;
use farfield_vk::Shadows;

use super::likeness::Picture;
use super::{Bench, running};
use crate::bench::test_bed::TestBed;
use crate::bench::{Goal, Report, RunKey};
use crate::output::tell;

const MODES: [(&str, Shadows); 3] =
    [("off", Shadows::Off), ("maps", Shadows::Maps), ("screen", Shadows::Screen)];

/// The `million` workload has this many times the units of the others.
const DENSER: u32 = 10;

fn plain(mode: &str) -> String {
    format!("plain-{mode}")
}

fn choose(test_bed: &mut TestBed, shadows: Shadows, is_plain: bool) -> anyhow::Result<()> {
    test_bed.set(|options| {
        (options.shadows, options.shadow_distance) = (shadows, 1e4);
        (options.unit_splats, options.keep_far_shadows) = (!is_plain, !is_plain);
    })
}

/// The picture at this moment of the crowd's clock.
fn picture(test_bed: &mut TestBed, shadows: Shadows, is_plain: bool) -> anyhow::Result<Picture> {
    choose(test_bed, shadows, is_plain)?;
    let TestBed { scene, renderer, camera, picture, .. } = test_bed;
    scene.update(&[*camera], 0.0)?;
    renderer.render(scene, camera, &mut *picture)?;
    Ok(Picture::new(camera.viewport, &picture.read_pixels()?))
}

impl Bench<'_> {
    /// Measures one mode, unless that has been done.
    fn frames(
        &self,
        test_bed: &mut TestBed,
        key: [&str; 2],
        (shadows, is_plain): (Shadows, bool),
        report: &mut Report,
    ) -> anyhow::Result<()> {
        let [workload, variant] = key;
        if report.median_us(workload, variant, 1).is_none() {
            tell!("measuring {workload}, {variant}");
            choose(test_bed, shadows, is_plain || self.is_plain)?;
            let frames = test_bed.measure(TestBed::draw)?;
            let run = frames.run(workload, variant, 1).with("units", frames.last.units_visible);
            report.push(run.with("splatted", frames.last.units_splatted));
        }
        Ok(())
    }

    pub(super) fn shadows(&self, report: &mut Report) -> anyhow::Result<()> {
        let mut test_bed = self.test_bed(self.units, self.units, report)?;
        for (mode, shadows) in MODES {
            self.frames(&mut test_bed, ["shadows", mode], (shadows, false), report)?;
            if !self.is_plain {
                self.frames(&mut test_bed, ["shadows", &plain(mode)], (shadows, true), report)?;
            }
        }
        let key = |variant| RunKey::new("shadows", variant, 1);
        let cost = report.ratio(key("screen"), key("maps"));
        report.target("shadows: a frame with screen over one with maps", cost, Goal::AtMost(1.0));
        self.target_hardware(&test_bed, "shadows", report);
        if self.is_plain {
            return Ok(());
        }
        for (mode, baseline, least) in
            [("maps", "plain-maps", 3.0), ("screen", "plain-screen", 2.5)]
        {
            let gain = report.ratio(key(baseline), key(mode));
            report.target(
                &format!("shadows: speed over plain, {mode}"),
                gain,
                Goal::AtLeast(least),
            );
        }
        compare(&mut test_bed, "shadows", true, report)
    }

    /// Ten times the units on the same ground, against the plain frames of the usual number.
    pub(super) fn million(&self, report: &mut Report) -> anyhow::Result<()> {
        let mut test_bed = self.test_bed(self.units, self.units, report)?;
        for (mode, shadows) in &MODES[1..] {
            self.frames(&mut test_bed, ["shadows", &plain(mode)], (*shadows, true), report)?;
        }
        let units = (DENSER * self.units).min(Crowd::MAX_UNITS as u32);
        let closer = (self.units as f32 / units as f32).sqrt();
        test_bed.scene.crowd = running(&self.character, units)?.crowd;
        test_bed.scene.crowd.write_all(&self.jobs, |unit| {
            unit.teleport(unit.position() * closer, Quat::IDENTITY);
        });
        for (mode, shadows) in &MODES[1..] {
            self.frames(&mut test_bed, ["million", mode], (*shadows, false), report)?;
            let cost = report
                .ratio(RunKey::new("million", mode, 1), RunKey::new("shadows", &plain(mode), 1));
            let title = format!("million: time over plain with a tenth of the units, {mode}");
            report.target(&title, cost, Goal::AtMost(1.0));
        }
        self.target_hardware(&test_bed, "million", report);
        // They hide all the ground on which their shadows fall.
        if self.is_plain { Ok(()) } else { compare(&mut test_bed, "million", false, report) }
    }

    fn target_hardware(&self, test_bed: &TestBed, workload: &str, report: &mut Report) {
        let milliseconds = report.median_us(workload, "screen", 1).map(|time| time / 1e3);
        let on_hardware = milliseconds.filter(|_| !test_bed.gpu.is_software());
        let title = format!("{workload}: ms for a frame with screen");
        report.target(&title, on_hardware, Goal::AtMost(16.6));
    }
}

/// Holds the pictures of the test bed's crowd against the plain ones. It removes the crowd.
fn compare(
    test_bed: &mut TestBed,
    workload: &str,
    shows_ground: bool,
    report: &mut Report,
) -> anyhow::Result<()> {
    tell!("comparing the pictures of {workload}");
    let mut pairs = Vec::new();
    for (_, shadows) in MODES {
        pairs.push([picture(test_bed, shadows, false)?, picture(test_bed, shadows, true)?]);
    }
    test_bed.scene.crowd = Crowd::new();
    let empty = picture(test_bed, Shadows::Off, true)?;
    let mut target_area = |what: &str, [own, plain]: [f64; 2]| {
        let title = format!("{workload}: how far the area of {what} is from plain's, as a share");
        report.target(
            &title,
            Some((own / plain - 1.0).abs()).filter(|it| it.is_finite()),
            Goal::AtMost(0.1),
        );
    };
    target_area("the crowd", pairs[0].each_ref().map(|it| it.covered(&empty)));
    for ((mode, _), pair) in MODES.iter().zip(&pairs).skip(1).filter(|_| shows_ground) {
        target_area(
            &format!("its shadows with {mode}"),
            [0, 1].map(|at| pair[at].shaded(&pairs[0][at], &empty)),
        );
    }
    let mut worst = Vec::new();
    for ((mode, _), [own, plain]) in MODES.iter().zip(&pairs) {
        let difference = own.difference(plain, &empty);
        let title = format!("{workload}: mean difference from plain, of 255, {mode}");
        report.target(&title, f64::from(difference.mean), Goal::AtMost(4.0));
        worst.push(format!("{:.1} with {mode}", difference.worst_region));
    }
    report.note(&format!(
        "Pictures are compared in boxes of 4x4 pixels, where either shows the crowd or its shadows. In \
         `{workload}`, the worst region of 32x32 pixels differs by {}.",
        worst.join(", ")
    ));
    Ok(())
}
