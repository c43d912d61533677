//! Rewrites whole numbers such as `2.0` and `1e2` as integers.
//!
//! glTF allows those forms for an index or a count, and `serde_json` does not.

/// The largest number up to which an `f64` holds every integer.
const MAX_EXACT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;

/// Returns the same JSON with integers for whole numbers. They are padded to their old length, so
/// that an error's column is still that of the file.
pub(super) fn as_integers(mut json: Vec<u8>) -> Vec<u8> {
    // Numbers are rewritten in place. One that grows, such as `1e3`, moves all before it to `done`.
    let (mut done, mut copied, mut end) = (Vec::new(), 0, 0);
    while let Some(skipped) =
        json[end..].iter().position(|it| matches!(it, b'"' | b'-' | b'0'..=b'9'))
    {
        let start = end + skipped;
        if json[start] == b'"' {
            end = start + string_length(&json[start..]);
            continue;
        }
        let is_number = |it: &&u8| matches!(it, b'0'..=b'9' | b'+' | b'-' | b'.' | b'e' | b'E');
        end = start + json[start..].iter().take_while(is_number).count();
        let Some(integer) = whole_number(&json[start..end]) else { continue };
        let (text, token) = (integer.to_string(), &mut json[start..end]);
        if text.len() <= token.len() {
            token.fill(b' ');
            token[..text.len()].copy_from_slice(text.as_bytes());
        } else {
            done.extend_from_slice(&json[copied..start]);
            done.extend_from_slice(text.as_bytes());
            copied = end;
        }
    }
    if copied == 0 {
        return json;
    }
    done.extend_from_slice(&json[copied..]);
    done
}

/// The value of a number that is whole but is not written as an integer.
fn whole_number(token: &[u8]) -> Option<i64> {
    let decimals = &token[token.iter().position(|it| matches!(it, b'.' | b'e' | b'E'))?..];
    // Most numbers are plainly not whole, and parsing them would take long.
    let has_exponent = decimals.iter().any(|it| matches!(it, b'e' | b'E'));
    if !has_exponent && decimals[1..].iter().any(|&it| it != b'0') {
        return None;
    }
    let number = serde_json::from_slice::<f64>(token).ok()?;
    (number.fract() == 0.0 && number.abs() < MAX_EXACT).then_some(number as i64)
}

/// The length of the string that the text starts with, with its quotes.
fn string_length(text: &[u8]) -> usize {
    let mut at = 1;
    while let Some(&byte) = text.get(at) {
        match byte {
            b'"' => return at + 1,
            b'\\' => at += 2,
            _ => at += 1,
        }
    }
    text.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_numbers_outside_strings_change() {
        assert_eq!(
            as_integers(r#"{"a \" 2.0 é\\":[2.0,-0.0,1E3,0.5,7,1e300,1.,true],"2.0":"#.into()),
            r#"{"a \" 2.0 é\\":[2  ,0   ,1000,0.5,7,1e300,1.,true],"2.0":"#.as_bytes()
        );
    }
}
