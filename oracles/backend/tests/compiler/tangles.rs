//! Random control flow made of `goto`, most of it irreducible.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use warpsmith_backend::{Level, Options};

use crate::around_f;
use crate::verdict::Verdict;

const LABELS: usize = 6;
/// Something for each pass that looks across blocks. `#` stands for a label.
const STATEMENTS: [&str; 14] = [
    "a = a * fixed[1] + b;",
    "{ unsigned old = a; a = b; b = old; }",
    "b ^= fixed[1] + x * 5u;",
    "known = known == 7 ? 7 : a;",
    "cells[a & 1] = b;",
    "cells[0] += cells[1] + known;",
    "p = b & 1 ? cells : &a;",
    "*p += narrow;",
    "narrow = a;",
    "for (int i = 0; i < 2; i++) { b += i + cells[1]; if ((a + i) % 3 == 0) goto #; }",
    "if (a & 2) goto #;",
    "if (b % 3 == 1) goto #; else goto #;",
    "if (known != 7 || y < 0) goto #;",
    "switch (a % 4) { case 0: goto #; case 1: b++; case 2: break; default: goto #; }",
];

fn tangle(random: &mut impl RngExt) -> String {
    let mut body = String::new();
    for label in 0..LABELS {
        for _ in 0..random.random_range(1..4) {
            body += STATEMENTS[random.random_range(0..STATEMENTS.len())];
        }
        body += &format!("\nl{label}: if (fuel-- == 0) goto done;");
    }
    while body.contains('#') {
        body = body.replacen('#', &format!("l{}", random.random_range(0..LABELS)), 1);
    }
    format!(
        "__constant__ unsigned fixed[2] = {{3, 5}};
        __device__ long f(int x, int y) {{
            unsigned a = x, b = y, known = 7, cells[2] = {{1, 2}}, *p = cells;
            signed char narrow = -1, fuel = 12;
            {body}
            done: return a * 31ul + b + known + cells[0] + narrow;
        }}"
    )
}

#[test]
fn they_agree_with_the_reference() {
    for seed in 0..300 {
        let source = tangle(&mut Xoshiro256PlusPlus::seed_from_u64(seed));
        let case = around_f(&source);
        for level in [Level::O1, Level::O3] {
            let options = Options { level, verify_each: true, ..Options::default() };
            let verdict = Verdict::of_builtin(&case, &options);
            assert!(verdict.is_right(), "{level:?}: {verdict:?}\n{source}");
        }
    }
}
