//! Markdown tables that set respcheck against the better peer.

use crate::server::PRODUCTS;

pub fn print_head(title: &str, columns: &[&str]) {
    println!("\n### {title}\n\n| {} |", columns.join(" | "));
    println!("| --- |{}", " ---: |".repeat(columns.len() - 1));
}

/// About three significant digits, and all before the point.
pub fn figure(value: f64) -> String {
    format!("{value:.*}", if value < 100.0 { 1 } else { 0 })
}

/// A table of costs: less is better.
pub struct Comparison {
    leads: Vec<f64>,
}

impl Comparison {
    pub fn new(title: &str, subject: &str) -> Comparison {
        let names = PRODUCTS.map(|product| product.name());
        print_head(title, &[&[subject][..], &names, &["Lead"]].concat());
        Comparison { leads: Vec::new() }
    }

    /// Takes one cost for each product.
    pub fn row(&mut self, name: &str, costs: &[f64]) {
        let lead = costs[1..].iter().copied().fold(f64::INFINITY, f64::min) / costs[0];
        let cells: Vec<_> = costs.iter().copied().map(figure).collect();
        println!("| {name} | {} | {lead:.2} |", cells.join(" | "));
        self.leads.push(lead);
    }

    pub fn finish(self) {
        print_summary(&self.leads);
    }
}

pub fn print_summary(leads: &[f64]) {
    let Some(least) = leads.iter().copied().reduce(f64::min) else { return };
    let mean = (leads.iter().map(|lead| lead.ln()).sum::<f64>() / leads.len() as f64).exp();
    let behind = leads.iter().filter(|&&lead| lead < 1.0).count();
    println!(
        "\nLead: geometric mean {mean:.2}, least {least:.2}, behind in {behind} of {}.",
        leads.len()
    );
}
