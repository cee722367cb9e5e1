//! Puts the markup, the style, the scripts and the data into one page.

use super::data::Atlas;

/// How every page starts. Only a file that starts so is ever replaced.
pub const SIGNATURE: &str = "<!doctype html><!-- Written by `wavelift atlas`. -->";

/// Each comes after those whose constants it needs when it starts.
const SCRIPTS: [&str; 10] = [
    include_str!("assets/dom.js"),
    include_str!("assets/model.js"),
    include_str!("assets/diagram.js"),
    include_str!("assets/evidence.js"),
    include_str!("assets/generations.js"),
    include_str!("assets/form.js"),
    include_str!("assets/maps.js"),
    include_str!("assets/reports.js"),
    include_str!("assets/search.js"),
    include_str!("assets/main.js"),
];

/// Browsers do not import modules from `file://`, so the scripts become one. That needs each
/// import on a line of its own, and no top-level name twice.
fn script() -> String {
    let lines = SCRIPTS.iter().flat_map(|script| script.lines());
    let lines = lines.filter(|line| !line.starts_with("import "));
    lines.flat_map(|line| [line.strip_prefix("export ").unwrap_or(line), "\n"]).collect()
}

pub fn render(atlas: &Atlas) -> serde_json::Result<String> {
    // Only a `<` can end a script element or change how it is parsed, and JSON has none outside
    // its strings.
    let data = serde_json::to_string(atlas)?.replace('<', "\\u003c");
    Ok([
        SIGNATURE,
        "\n<html lang=\"en\">\n",
        include_str!("assets/head.html"),
        "<style>\n",
        include_str!("assets/page.css"),
        include_str!("assets/diagram.css"),
        "</style>\n",
        include_str!("assets/body.html"),
        "<script type=\"application/json\" id=\"data\">",
        &data,
        "</script>\n<script type=\"module\">\n",
        &script(),
        "</script>\n</html>\n",
    ]
    .concat())
}
