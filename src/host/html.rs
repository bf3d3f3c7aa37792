//! What every HTML report shares: one page that loads nothing and runs no script.

use super::text::printable;

/// A whole page. `style` is CSS, and `body` is HTML whose last line has no ending.
pub(crate) fn page(title: &str, style: &str, body: &str) -> String {
    format!(
        r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{}</title>
<style>
{style}</style>
{body}
</html>
"#,
        escaped(title)
    )
}

/// `text` as it has to stand in HTML, in an element or an attribute.
pub(crate) fn escaped(text: &str) -> String {
    [('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;"), ('"', "&quot;"), ('\'', "&#39;")]
        .iter()
        .fold(printable(text).into(), |text: String, (from, to)| text.replace(*from, to))
}
