//! Prints figures, and keeps count of their targets.

#[derive(Default)]
pub struct Figures {
    pub targets: usize,
    pub missed: usize,
}

impl Figures {
    pub fn note(&self, name: &str, value: f64) {
        println!("{}", row(name, value));
    }

    pub fn at_least(&mut self, name: &str, value: f64, target: f64) {
        self.judge(name, value, value >= target, &format!("at least {target}"));
    }

    pub fn at_most(&mut self, name: &str, value: f64, target: f64) {
        self.judge(name, value, value <= target, &format!("at most {target}"));
    }

    fn judge(&mut self, name: &str, value: f64, is_met: bool, target: &str) {
        self.targets += 1;
        self.missed += usize::from(!is_met);
        println!("{}  {target}{}", row(name, value), if is_met { "" } else { "  MISSED" });
    }
}

/// The value has three significant digits, or no decimals.
fn row(name: &str, value: f64) -> String {
    let decimals = (2.0 - value.log10().floor()).clamp(0.0, 3.0) as usize;
    format!("  {name:<72} {value:>8.decimals$}")
}

pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

pub fn largest(values: impl IntoIterator<Item = f64>) -> f64 {
    values.into_iter().fold(0.0, f64::max)
}
