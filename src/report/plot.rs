//! The error of HyperLogLog estimates, against the band of one standard error.

use plotters::prelude::*;

use crate::check::accuracy::Row;

/// The documented standard error, in percent.
const BAND: f64 = 0.81;
const RMS: RGBColor = RGBColor(0x1f, 0x5f, 0xbf);
const BIAS: RGBColor = RGBColor(0xc2, 0x57, 0x00);

/// An SVG image that holds nothing but numbers and fixed labels.
pub fn accuracy(rows: &[Row]) -> String {
    let mut svg = String::new();
    draw(rows, SVGBackend::with_string(&mut svg, (760, 300)))
        .expect("drawing to a string does not fail");
    svg
}

fn draw(rows: &[Row], backend: SVGBackend) -> Result<(), Box<dyn std::error::Error>> {
    let largest = rows.iter().map(|row| row.cardinality).max().unwrap_or(0).max(10) as f64;
    let reach = rows.iter().map(|row| 110.0 * row.rms).fold(1.5, f64::max);
    let area = backend.into_drawing_area();
    let mut chart = ChartBuilder::on(&area)
        .margin(12)
        .x_label_area_size(40)
        .y_label_area_size(56)
        .build_cartesian_2d((0.8..largest * 1.5).log_scale(), -reach..reach)?;
    chart
        .configure_mesh()
        .max_light_lines(0)
        .label_style(("sans-serif", 15))
        .x_desc("distinct elements")
        .x_label_formatter(&|count| indicatif::HumanCount(count.round() as u64).to_string())
        .y_label_formatter(&|percent| format!("{percent:.1}%"))
        .draw()?;
    chart.draw_series([Rectangle::new(
        [(0.8, -BAND), (largest * 1.5, BAND)],
        GREEN.mix(0.14).filled(),
    )])?;
    for (colour, measure) in [(RMS, (|row| row.rms) as fn(&Row) -> f64), (BIAS, |row| row.bias)] {
        let points = rows.iter().map(|row| (row.cardinality as f64, 100.0 * measure(row)));
        chart
            .draw_series(LineSeries::new(points, colour.filled().stroke_width(2)).point_size(3))?;
    }
    Ok(area.present()?)
}
