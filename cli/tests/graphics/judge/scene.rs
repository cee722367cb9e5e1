//! A scene as a Vulkan program would describe it.

use std::collections::BTreeMap;

use serde_json::{Value, json};

/// What is at a binding of set 0. Images and samplers are as a scene file has them.
#[derive(Clone)]
pub enum Binding {
    Uniform(&'static str),
    Storage(&'static str),
    Sampled(Value, Value),
    Image(Value),
}

#[derive(Clone, Copy)]
pub struct Attribute {
    pub buffer: &'static str,
    pub format: &'static str,
    pub offset: u32,
    pub stride: u32,
    pub is_per_instance: bool,
}

#[derive(Clone)]
pub struct Pass {
    /// The name of a file in `glsl/`.
    pub source: &'static str,
    /// The keys of a scene file's pass, apart from its shaders.
    pub state: Value,
    pub bindings: Vec<Binding>,
    pub attributes: Vec<Attribute>,
    /// `PA_CL_VS_OUT_CNTL`.
    pub out_control: u32,
}

/// How closely two frames have to agree.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Agreement {
    Bits,
    /// Within one step of an 8-bit channel.
    Step,
    /// Likewise, except for so many pixels in 10,000, for this reason.
    Mostly(u32, &'static str),
}

#[derive(Clone)]
pub struct Scene {
    pub size: [u32; 2],
    pub textures: BTreeMap<&'static str, Value>,
    pub buffers: Vec<&'static str>,
    /// The contents of buffers and textures, by their names.
    pub files: BTreeMap<String, Vec<u8>>,
    pub passes: Vec<Pass>,
    /// The textures that are compared.
    pub results: Vec<(&'static str, Agreement)>,
}

impl Scene {
    /// It has the buffer `view`, which `common.glsl` declares at binding 0.
    pub fn new(size: [u32; 2]) -> Self {
        let (textures, buffers, files, passes, results) = Default::default();
        Scene { size, textures, buffers, files, passes, results }
            .buffer("view", super::assets::view(size))
    }

    pub fn buffer(mut self, name: &'static str, bytes: Vec<u8>) -> Self {
        self.buffers.push(name);
        self.files.insert(name.into(), bytes);
        self
    }

    /// With the frame's size, unless `entry` has one.
    pub fn blank(mut self, name: &'static str, mut entry: Value) -> Self {
        entry.as_object_mut().unwrap().entry("size").or_insert(json!(self.size));
        self.textures.insert(name, entry);
        self
    }

    pub fn texture(mut self, name: &'static str, (mut entry, texels): (Value, Vec<u8>)) -> Self {
        entry["file"] = name.into();
        self.files.insert(name.into(), texels);
        self.blank(name, entry)
    }

    pub fn result(mut self, name: &'static str, format: &str, agreement: Agreement) -> Self {
        self.results.push((name, agreement));
        let clear =
            if format.ends_with("int") { json!([]) } else { json!([0.125, 0.125, 0.1875, 1]) };
        self.blank(name, json!({"format": format, "clear": clear}))
    }

    /// A pass with `view` bound. Without a word on it, it draws one triangle over all of `color`.
    pub fn pass(mut self, source: &'static str, mut state: Value) -> Self {
        let keys = state.as_object_mut().unwrap();
        if !keys.contains_key("grid") {
            keys.entry("targets").or_insert(json!([{"texture": "color"}]));
            if !keys.contains_key("indices") {
                keys.entry("vertices").or_insert(json!(3));
            }
        }
        self.passes.push(Pass {
            source,
            state,
            bindings: Vec::new(),
            attributes: Vec::new(),
            out_control: 0,
        });
        self.bind(Binding::Uniform("view"))
    }

    /// A dispatch with one work-item for each pixel.
    pub fn dispatch(self, source: &'static str) -> Self {
        let [x, y] = self.size.map(|it| it.div_ceil(8));
        self.pass(source, json!({"grid": [x, y, 1]}))
    }

    fn last(mut self, change: impl FnOnce(&mut Pass)) -> Self {
        change(self.passes.last_mut().unwrap());
        self
    }

    pub fn bind(self, binding: Binding) -> Self {
        self.last(|pass| pass.bindings.push(binding))
    }

    pub fn sample(self, texture: &str, sampler: Value) -> Self {
        self.bind(Binding::Sampled(json!({"texture": texture}), sampler))
    }

    pub fn image(self, texture: &str) -> Self {
        self.bind(Binding::Image(json!({"texture": texture})))
    }

    /// The next attributes, side by side in one buffer.
    pub fn attributes(
        self,
        buffer: &'static str,
        formats: &[&'static str],
        is_per_instance: bool,
    ) -> Self {
        let sizes = Vec::from_iter(formats.iter().map(|it| super::frames::format(it).bytes));
        let (stride, offset) = (sizes.iter().sum(), |place| sizes[..place].iter().sum());
        let each = formats.iter().enumerate().map(|(at, format)| Attribute {
            buffer,
            format,
            offset: offset(at),
            stride,
            is_per_instance,
        });
        self.last(|pass| pass.attributes.extend(each))
    }

    pub fn out_control(self, bits: u32) -> Self {
        self.last(|pass| pass.out_control = bits)
    }
}
