//! What `render` says of each shader.

use serde_json::{Value, json};
use wavelift_runner::draw::Translated;

use crate::running::code::mapping_name;
use crate::running::shaders::descriptors;

pub fn shader(it: &Translated) -> Value {
    json!({
        "pass": it.pass + 1,
        "stage": it.kind.name(),
        "instructions": it.program.instructions(),
        "mapping": mapping_name(&it.program),
        "why_exact": it.program.why_exact(),
        "hoists_constants": it.module.constants.is_some(),
        "features": it.module.features,
        "descriptors": descriptors(&it.survey, &it.module),
        "approximate": Vec::from_iter(it.program.approximate_opcodes()),
    })
}

/// As in `1-vertex`.
pub fn name(it: &Translated) -> String {
    format!("{}-{}", it.pass + 1, it.kind.name())
}
