//! The loader, the instance and the validation layer.

use std::ffi::{CStr, c_void};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use ash::ext::{debug_utils, validation_features};
use ash::khr::portability_enumeration;
use ash::vk;

use super::Attempt;
use crate::Error;

const VALIDATION_LAYER: &CStr = c"VK_LAYER_KHRONOS_validation";

pub(super) const NO_DRIVER: Error = Error::Missing {
    what: "no Vulkan driver was found",
    remedy: "your GPU's driver or lavapipe (on Debian, `apt install mesa-vulkan-drivers`), or use `--device cpu`",
};

const NO_LOADER: Error = Error::Missing {
    what: "the Vulkan loader was not found",
    remedy: "it and a driver (on Debian, `apt install libvulkan1 mesa-vulkan-drivers`), or use `--device cpu`",
};

const NO_LAYER: Error = Error::Missing {
    what: "the Vulkan validation layer was not found",
    remedy: "it (on Debian, `apt install vulkan-validationlayers`)",
};

type Complaints = Mutex<Vec<String>>;

pub(super) struct Instance {
    pub raw: ash::Instance,
    messenger: Option<(debug_utils::Instance, vk::DebugUtilsMessengerEXT)>,
    complaints: Arc<Complaints>,
}

/// The loader stays for the life of the process: drivers leave threads behind.
fn loader() -> Result<&'static ash::Entry, Error> {
    static LOADER: OnceLock<Option<ash::Entry>> = OnceLock::new();
    // SAFETY: this runs the initialisers of the system's Vulkan loader, which is never unloaded.
    LOADER.get_or_init(|| unsafe { ash::Entry::load() }.ok()).as_ref().ok_or(NO_LOADER)
}

fn offers(loader: &ash::Entry, extension: &CStr) -> bool {
    // SAFETY: the call has no preconditions.
    let all = unsafe { loader.enumerate_instance_extension_properties(None) };
    all.unwrap_or_default().iter().any(|it| it.extension_name_as_c_str() == Ok(extension))
}

/// The version of Vulkan that the system's loader has, such as `1.3.239`.
pub fn loader_version() -> Result<String, Error> {
    // SAFETY: the call has no preconditions.
    let version = unsafe { loader()?.try_enumerate_instance_version() }.or_fail("start")?;
    let parts = [vk::api_version_major, vk::api_version_minor, vk::api_version_patch];
    Ok(parts.map(|part| part(version.unwrap_or(vk::API_VERSION_1_0)).to_string()).join("."))
}

/// Whether the layer that [`crate::DeviceOptions::validate`] needs is installed.
pub fn has_validation_layer() -> bool {
    // SAFETY: the call has no preconditions.
    let all = loader().ok().and_then(|it| unsafe { it.enumerate_instance_layer_properties() }.ok());
    all.unwrap_or_default().iter().any(|it| it.layer_name_as_c_str() == Ok(VALIDATION_LAYER))
}

impl Instance {
    pub fn new(validate: bool) -> Result<Self, Error> {
        let loader = loader()?;
        let application = vk::ApplicationInfo::default()
            .application_name(c"wavelift")
            .api_version(vk::API_VERSION_1_3);
        let mut info = vk::InstanceCreateInfo::default().application_info(&application);
        let layers = [VALIDATION_LAYER.as_ptr()];
        let mut extensions = Vec::new();
        // Without this the loader hides drivers that are layered on another interface, as MoltenVK is.
        if offers(loader, portability_enumeration::NAME) {
            extensions.push(portability_enumeration::NAME.as_ptr());
            info = info.flags(vk::InstanceCreateFlags::ENUMERATE_PORTABILITY_KHR);
        }
        let hazards = [vk::ValidationFeatureEnableEXT::SYNCHRONIZATION_VALIDATION];
        let mut features =
            vk::ValidationFeaturesEXT::default().enabled_validation_features(&hazards);
        if validate {
            extensions.extend([debug_utils::NAME, validation_features::NAME].map(CStr::as_ptr));
            info = info.enabled_layer_names(&layers).push_next(&mut features);
        }
        let info = info.enabled_extension_names(&extensions);
        // SAFETY: `info` borrows everything that it points to.
        let raw = match unsafe { loader.create_instance(&info, None) } {
            Err(vk::Result::ERROR_INCOMPATIBLE_DRIVER) => return Err(NO_DRIVER),
            Err(vk::Result::ERROR_LAYER_NOT_PRESENT) => return Err(NO_LAYER),
            other => other.or_fail("start")?,
        };
        let mut instance = Instance { raw, messenger: None, complaints: Arc::default() };
        if validate {
            instance.listen(loader)?;
        }
        Ok(instance)
    }

    fn listen(&mut self, loader: &ash::Entry) -> Result<(), Error> {
        use vk::DebugUtilsMessageSeverityFlagsEXT as Severity;
        let info = vk::DebugUtilsMessengerCreateInfoEXT::default()
            .message_severity(Severity::WARNING | Severity::ERROR)
            .message_type(vk::DebugUtilsMessageTypeFlagsEXT::VALIDATION)
            .pfn_user_callback(Some(record))
            .user_data(Arc::as_ptr(&self.complaints).cast_mut().cast());
        let utils = debug_utils::Instance::new(loader, &self.raw);
        // SAFETY: the extension is enabled, and `complaints` outlives the messenger.
        let messenger = unsafe { utils.create_debug_utils_messenger(&info, None) };
        self.messenger = Some((utils, messenger.or_fail("report validation messages")?));
        Ok(())
    }

    /// Fails if the validation layer has complained since the last call.
    pub fn check(&self) -> Result<(), Error> {
        let all =
            std::mem::take(&mut *self.complaints.lock().unwrap_or_else(PoisonError::into_inner));
        if all.is_empty() { Ok(()) } else { Err(Error::Validation(all.join("\n"))) }
    }
}

unsafe extern "system" fn record(
    _: vk::DebugUtilsMessageSeverityFlagsEXT,
    _: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT,
    complaints: *mut c_void,
) -> vk::Bool32 {
    // SAFETY: the layer passes valid data, and the pointer that `listen` gave it.
    let (message, complaints) =
        unsafe { ((*data).message_as_c_str(), &*complaints.cast::<Complaints>()) };
    let message = message.unwrap_or_default().to_string_lossy().into_owned();
    tracing::error!("{message}");
    complaints.lock().unwrap_or_else(PoisonError::into_inner).push(message);
    vk::FALSE
}

/// The first stays for the life of the process, and so keeps the drivers loaded. NVIDIA's is no longer
/// found once it has been unloaded some dozens of times.
impl Drop for Instance {
    fn drop(&mut self) {
        static IS_ONE_KEPT: AtomicBool = AtomicBool::new(false);
        // SAFETY: the device, which alone owns an instance for long, is gone.
        unsafe {
            if let Some((utils, messenger)) = &self.messenger {
                utils.destroy_debug_utils_messenger(*messenger, None);
            }
            if IS_ONE_KEPT.swap(true, Ordering::SeqCst) {
                self.raw.destroy_instance(None);
            }
        }
    }
}
