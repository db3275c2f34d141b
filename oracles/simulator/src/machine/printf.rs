//! `vprintf`: C's format strings, with the arguments packed in memory at their natural alignment.

use super::{Core, Running};
use crate::lanes::{low_bits, sign_extend};
use crate::limits;

/// Widths and precisions are cut to this.
const LONGEST_FIELD: usize = 4096;

/// `%[flags][width][.precision][size]conversion`
#[derive(Default)]
struct Specifier {
    flags: Vec<u8>,
    width: usize,
    precision: Option<usize>,
    bits: u32,
    conversion: u8,
}

/// The arguments that have not been used yet.
struct Arguments {
    next: u64,
    taken: i32,
    lane: usize,
}

impl Core<'_, '_> {
    /// Returns the number of arguments, as CUDA's `printf` does.
    pub(super) fn print(&mut self, format: u64, arguments: u64, lane: usize) -> Running<i32> {
        if format == 0 {
            return Ok(-1);
        }
        let format = self.read_string(format, usize::MAX, lane)?;
        let (mut rest, mut arguments) =
            (&format[..], Arguments { next: arguments, taken: 0, lane });
        while let Some((&byte, after)) = rest.split_first() {
            let from_percent = std::mem::replace(&mut rest, after);
            if byte == b'%' {
                let specifier = self.specifier(&mut rest, &mut arguments)?;
                let text = self.convert(&specifier, &mut arguments)?;
                self.grid.output.extend(
                    text.as_deref().unwrap_or(&from_percent[..from_percent.len() - rest.len()]),
                );
            } else {
                self.grid.output.push(byte);
            }
            if self.grid.output.len() > limits::OUTPUT_BYTES {
                return Err(self.past_limit("printed output"));
            }
        }
        let end = self.grid.output.len();
        self.grid
            .print_ends
            .extend((end > self.grid.print_ends.last().copied().unwrap_or(0)).then_some(end));
        Ok(arguments.taken)
    }

    fn argument(&mut self, arguments: &mut Arguments, bytes: u32) -> Running<u64> {
        let address = arguments.next.checked_next_multiple_of(bytes.into()).unwrap_or(0);
        (arguments.next, arguments.taken) =
            (address.wrapping_add(bytes.into()), arguments.taken + 1);
        self.read_number(address, bytes, arguments.lane)
    }

    fn specifier(&mut self, rest: &mut &[u8], arguments: &mut Arguments) -> Running<Specifier> {
        let mut flags = take_while(rest, |byte| b"-+ #0".contains(byte)).to_vec();
        let width = self.field_length(rest, arguments)?;
        flags.extend((width < 0).then_some(b'-'));
        let mut precision = None;
        if let Some(after) = rest.strip_prefix(b".") {
            *rest = after;
            precision = usize::try_from(self.field_length(rest, arguments)?).ok();
        }
        let bits = match take_while(rest, |byte| b"hlzjtL".contains(byte)) {
            b"" => 32,
            b"h" => 16,
            b"hh" => 8,
            _ => 64,
        };
        let conversion = rest.split_off_first().copied().unwrap_or(0);
        Ok(Specifier { flags, width: width.unsigned_abs() as usize, precision, bits, conversion })
    }

    fn field_length(&mut self, rest: &mut &[u8], arguments: &mut Arguments) -> Running<i64> {
        let longest = LONGEST_FIELD as i64;
        if let Some(after) = rest.strip_prefix(b"*") {
            *rest = after;
            return Ok(sign_extend(self.argument(arguments, 4)?, 32).clamp(-longest, longest));
        }
        Ok(take_while(rest, u8::is_ascii_digit)
            .iter()
            .fold(0, |length, digit| (length * 10 + i64::from(digit - b'0')).min(longest)))
    }

    /// None for a conversion that C does not have, which is then printed as it stands.
    fn convert(
        &mut self,
        specifier: &Specifier,
        arguments: &mut Arguments,
    ) -> Running<Option<Vec<u8>>> {
        let text = match specifier.conversion {
            b'%' => return Ok(Some(b"%".into())),
            b'c' => specifier.padded("", &[self.argument(arguments, 4)? as u8], false),
            b's' => match self.argument(arguments, 8)? {
                0 => specifier.padded("", b"(null)", false),
                text => specifier.padded(
                    "",
                    &self.read_string(
                        text,
                        specifier.precision.unwrap_or(usize::MAX),
                        arguments.lane,
                    )?,
                    false,
                ),
            },
            b'p' => specifier.padded(
                "0x",
                format!("{:x}", self.argument(arguments, 8)?).as_bytes(),
                false,
            ),
            b'd' | b'i' | b'u' | b'o' | b'x' | b'X' => {
                specifier.integer(self.argument(arguments, specifier.bits.max(32) / 8)?)
            }
            conversion if b"fega".contains(&conversion.to_ascii_lowercase()) => {
                specifier.float(f64::from_bits(self.argument(arguments, 8)?))
            }
            _ => return Ok(None),
        };
        Ok(Some(text))
    }
}

impl Specifier {
    fn has(&self, flag: u8) -> bool {
        self.flags.contains(&flag)
    }

    fn sign(&self, is_negative: bool) -> &'static str {
        let signs = [(is_negative, "-"), (self.has(b'+'), "+"), (self.has(b' '), " ")];
        signs.into_iter().find(|&(applies, _)| applies).map_or("", |(_, sign)| sign)
    }

    fn integer(&self, raw: u64) -> Vec<u8> {
        let (signed, unsigned) = (sign_extend(raw, self.bits), raw & low_bits(self.bits));
        let marked = |prefix| if self.has(b'#') && unsigned != 0 { prefix } else { "" };
        let (prefix, digits) = match self.conversion {
            b'd' | b'i' => (self.sign(signed < 0), signed.unsigned_abs().to_string()),
            b'u' => ("", unsigned.to_string()),
            b'o' => ("", format!("{}{unsigned:o}", marked("0"))),
            _ => (marked("0x"), format!("{unsigned:x}")),
        };
        let digits = match self.precision {
            Some(0) if unsigned == 0 => String::new(),
            precision => format!("{digits:0>0$}", precision.unwrap_or(0)),
        };
        self.cased(self.padded(prefix, digits.as_bytes(), self.precision.is_none()))
    }

    fn float(&self, value: f64) -> Vec<u8> {
        let (magnitude, precision) = (value.abs(), self.precision.unwrap_or(6));
        let mut prefix = self.sign(value.is_sign_negative()).to_string();
        let (mut digits, exponent) = match self.conversion.to_ascii_lowercase() {
            _ if !value.is_finite() => {
                return self.cased(self.padded(
                    &prefix,
                    if value.is_nan() { b"nan" } else { b"inf" },
                    false,
                ));
            }
            b'f' => (format!("{magnitude:.precision$}"), String::new()),
            b'e' => scientific(magnitude, precision).0,
            b'a' => {
                prefix += "0x";
                hexadecimal(magnitude, self.precision)
            }
            _ => {
                let significant = precision.max(1);
                let ((mut digits, mut exponent), power) = scientific(magnitude, significant - 1);
                if (-4..significant as i32).contains(&power) {
                    (digits, exponent) = (
                        format!("{magnitude:.0$}", (significant as i32 - 1 - power) as usize),
                        String::new(),
                    );
                }
                if !self.has(b'#') && digits.contains('.') {
                    digits.truncate(digits.trim_end_matches('0').trim_end_matches('.').len());
                }
                (digits, exponent)
            }
        };
        if self.has(b'#') && !digits.contains('.') {
            digits.push('.');
        }
        self.cased(self.padded(&prefix, (digits + &exponent).as_bytes(), true))
    }

    fn padded(&self, prefix: &str, body: &[u8], may_fill_zeros: bool) -> Vec<u8> {
        let (prefix, missing) =
            (prefix.as_bytes(), self.width.saturating_sub(prefix.len() + body.len()));
        if self.has(b'-') {
            [prefix, body, &vec![b' '; missing]].concat()
        } else if self.has(b'0') && may_fill_zeros {
            [prefix, &vec![b'0'; missing], body].concat()
        } else {
            [&vec![b' '; missing], prefix, body].concat()
        }
    }

    fn cased(&self, text: Vec<u8>) -> Vec<u8> {
        if self.conversion.is_ascii_uppercase() { text.to_ascii_uppercase() } else { text }
    }
}

/// The digits and the exponent as `%e` writes them, and the power of ten.
fn scientific(magnitude: f64, precision: usize) -> ((String, String), i32) {
    let text = format!("{magnitude:.precision$e}");
    let (digits, power) = text.split_once('e').expect("this notation has an exponent");
    let power: i32 = power.parse().expect("an exponent is a number");
    ((digits.into(), format!("e{power:+03}")), power)
}

fn hexadecimal(magnitude: f64, precision: Option<usize>) -> (String, String) {
    const DIGITS: usize = 13;
    let (field, fraction) =
        ((magnitude.to_bits() >> 52) as i32, magnitude.to_bits() & low_bits(52));
    let power = if magnitude == 0.0 { 0 } else { field.max(1) - 1023 };
    let shown = precision.unwrap_or(DIGITS - (fraction.trailing_zeros() as usize / 4).min(DIGITS));
    let unit = 1u64 << (4 * DIGITS.saturating_sub(shown));
    let rounded = (((u64::from(field != 0) << 52 | fraction) as f64 / unit as f64).round_ties_even()
        as u64)
        * unit;
    let mut digits = format!("{rounded:014x}{:0<1$}", "", shown.saturating_sub(DIGITS));
    digits.truncate(1 + shown);
    if shown > 0 {
        digits.insert(1, '.');
    }
    (digits, format!("p{power:+}"))
}

fn take_while<'a>(rest: &mut &'a [u8], test: impl Fn(&u8) -> bool) -> &'a [u8] {
    let taken;
    (taken, *rest) = rest.split_at(rest.iter().take_while(|byte| test(byte)).count());
    taken
}
