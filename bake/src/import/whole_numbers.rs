//! Rewrites whole numbers such as `2.0` and `1e2` as integers.
//!
//! glTF allows those forms for an index or a count, and `serde_json` does not.

/// The largest number up to which an `f64` holds every integer.
const MAX_EXACT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;

/// Returns the same JSON with integers for whole numbers. They are padded to their old length, so
/// that an error's column is still that of the file.
pub(super) fn as_integers(json: &str) -> String {
    let (mut out, mut rest) = (String::with_capacity(json.len()), json);
    while let Some(start) = rest.find(|it: char| it == '"' || it == '-' || it.is_ascii_digit()) {
        out.push_str(&rest[..start]);
        let token;
        (token, rest) = rest[start..].split_at(token_length(&rest[start..]));
        let is_decimal = !token.starts_with('"') && token.contains(['.', 'e', 'E']);
        match is_decimal.then(|| serde_json::from_str::<f64>(token).ok()).flatten() {
            Some(number) if number.fract() == 0.0 && number.abs() < MAX_EXACT => {
                out.push_str(&format!("{:<1$}", number as i64, token.len()));
            }
            _ => out.push_str(token),
        }
    }
    out + rest
}

/// The length of the string or number that the text starts with.
fn token_length(text: &str) -> usize {
    let (is_string, mut escaped) = (text.starts_with('"'), false);
    let ends = |byte: u8| {
        if !is_string {
            return !b"0123456789+-.eE".contains(&byte);
        }
        let closes = byte == b'"' && !escaped;
        escaped = byte == b'\\' && !escaped;
        closes
    };
    text.bytes().skip(1).position(ends).map_or(text.len(), |at| at + 1 + usize::from(is_string))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_numbers_outside_strings_change() {
        assert_eq!(
            as_integers(r#"{"a \" 2.0 é\\":[2.0,-0.0,1E3,0.5,7,1e300,1.,true],"2.0":"#),
            r#"{"a \" 2.0 é\\":[2  ,0   ,1000,0.5,7,1e300,1.,true],"2.0":"#
        );
    }
}
