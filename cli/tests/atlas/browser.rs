//! Drives headless Chromium through the DevTools protocol, over a pair of pipes.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;
use std::{env, fs, thread};

use serde_json::{Value, json};
use tempfile::TempDir;

const PROGRAMS: [&str; 4] =
    ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"];

const FLAGS: &str = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync \
    --disable-background-networking --disable-component-update --disable-dev-shm-usage \
    --disable-ipc-flooding-protection --window-size=1280,900 --remote-debugging-pipe";

/// What the tests' expressions can use.
const HELPERS: &str = "
    const all = (selector) => [...document.querySelectorAll(selector)];
    const texts = (selector) => all(selector).map((it) => it.textContent);
    const go = (fragment) => {
        history.replaceState(null, '', '#' + fragment);
        dispatchEvent(new Event('hashchange'));
    };";

pub struct Browser {
    child: Child,
    messages: Receiver<Value>,
    sent: u64,
    session: Option<Value>,
    profile: TempDir,
}

fn program() -> PathBuf {
    let path = env::var_os("PATH").unwrap_or_default();
    let mut found =
        PROGRAMS.iter().flat_map(|name| env::split_paths(&path).map(move |it| it.join(name)));
    let chosen = env::var_os("WAVELIFT_CHROMIUM").map(PathBuf::from);
    chosen
        .or_else(|| found.find(|it| it.is_file()))
        .expect("Chromium is missing: run scripts/setup.sh, or give its path in WAVELIFT_CHROMIUM")
}

impl Browser {
    pub fn open(site: &Path, fragment: &str) -> Browser {
        let profile = tempfile::tempdir().unwrap();
        let is_root = profile.path().metadata().unwrap().uid() == 0;
        // Chromium reads descriptor 3 and writes descriptor 4.
        let mut child = Command::new("sh")
            .args(["-c", "exec \"$0\" \"$@\" 3<&0 4>&1 </dev/null >&2"])
            .arg(program())
            .args(FLAGS.split_whitespace().chain(is_root.then_some("--no-sandbox")))
            .arg(format!("--user-data-dir={}", profile.path().display()))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(fs::File::create(profile.path().join("errors")).unwrap())
            .spawn()
            .unwrap();
        let (sender, messages) = channel();
        let replies = BufReader::new(child.stdout.take().unwrap()).split(0).map_while(Result::ok);
        thread::spawn(move || {
            replies
                .map(|it| serde_json::from_slice(&it).unwrap())
                .try_for_each(|it| sender.send(it))
        });
        let mut browser = Browser { child, messages, sent: 0, session: None, profile };
        let tab = browser.call("Target.createTarget", json!({"url": "about:blank"}));
        let attach = json!({"targetId": tab["targetId"], "flatten": true});
        browser.session = Some(browser.call("Target.attachToTarget", attach)["sessionId"].take());
        for domain in ["Runtime", "Log", "Network", "Page"] {
            browser.call(&format!("{domain}.enable"), json!({}));
        }
        let url = format!("file://{}/index.html#{fragment}", site.display());
        browser.load("Page.navigate", json!({"url": url}));
        browser
    }

    fn send(&mut self, method: &str, parameters: Value) {
        self.sent += 1;
        let mut message = json!({"id": self.sent, "method": method, "params": parameters});
        if let Some(session) = &self.session {
            message["sessionId"] = session.clone();
        }
        // If Chromium has gone, waiting for the reply says why.
        let _ = self.child.stdin.as_ref().unwrap().write_all(format!("{message}\0").as_bytes());
    }

    /// Any exception, logged error, dialog or request to a network on the way fails the test.
    fn wait_for(&self, is_awaited: impl Fn(&Value) -> bool) -> Value {
        loop {
            let message = self.messages.recv_timeout(Duration::from_secs(120));
            let message = message.unwrap_or_else(|error| {
                let errors = fs::read_to_string(self.profile.path().join("errors"));
                panic!("Chromium does not answer ({error}): {}", errors.unwrap_or_default())
            });
            let is_bad = match message["method"].as_str().unwrap_or_default() {
                "Runtime.exceptionThrown" | "Page.javascriptDialogOpening" => true,
                "Log.entryAdded" => message["params"]["entry"]["level"] == "error",
                "Network.requestWillBeSent" => {
                    let url = message["params"]["request"]["url"].as_str().unwrap();
                    let is_page = url.starts_with("file:") && url.ends_with("/index.html");
                    !is_page && !url.starts_with("data:")
                }
                _ => message.get("error").is_some(),
            };
            assert!(!is_bad, "{message:#}");
            if is_awaited(&message) {
                return message;
            }
        }
    }

    pub fn call(&mut self, method: &str, parameters: Value) -> Value {
        self.send(method, parameters);
        self.wait_for(|message| message["id"] == self.sent)["result"].take()
    }

    fn load(&mut self, method: &str, parameters: Value) {
        self.send(method, parameters);
        self.wait_for(|it| {
            let url = it["params"]["frame"]["url"].as_str().unwrap_or_default();
            it["method"] == "Page.frameNavigated" && url.starts_with("file:")
        });
        self.wait_for(|message| message["method"] == "Page.loadEventFired");
    }

    pub fn reload(&mut self) {
        self.load("Page.reload", json!({}));
    }

    /// The value of the last of some statements.
    #[track_caller]
    pub fn eval(&mut self, statements: &str) -> Value {
        let expression = format!("{{ {HELPERS} {statements} }}");
        let request =
            json!({"expression": expression, "returnByValue": true, "awaitPromise": true});
        let mut reply = self.call("Runtime.evaluate", request);
        assert!(reply.get("exceptionDetails").is_none(), "{statements}: {reply:#}");
        reply["result"]["value"].take()
    }

    pub fn go(&mut self, fragment: &str) {
        self.eval(&format!("go({})", json!(fragment)));
    }

    pub fn texts(&mut self, selector: &str) -> Vec<String> {
        serde_json::from_value(self.eval(&format!("texts({})", json!(selector)))).unwrap()
    }

    /// Of all the elements together.
    pub fn text(&mut self, selector: &str) -> String {
        self.texts(selector).join("\n")
    }

    /// Presses keys as a user does: single characters, or names such as `Enter`.
    pub fn press(&mut self, keys: &str) {
        for key in keys.split(' ') {
            let text = if key.len() == 1 { key } else { "" };
            for kind in ["keyDown", "keyUp"] {
                self.call(
                    "Input.dispatchKeyEvent",
                    json!({"type": kind, "key": key, "text": text}),
                );
            }
        }
    }

    /// Waits for what a navigation brings about a moment later.
    #[track_caller]
    pub fn until(&mut self, condition: &str) {
        self.eval(&format!(
            "(async () => {{
                for (let tries = 0; !({condition}); tries++) {{
                    if (tries > 2000) throw new Error('still at ' + location.hash);
                    await new Promise((resume) => setTimeout(resume, 10));
                }}
            }})()"
        ));
    }
}

impl Drop for Browser {
    /// Chromium exits when its pipe closes.
    fn drop(&mut self) {
        drop(self.child.stdin.take());
        if thread::panicking() {
            let _ = self.child.kill();
        }
        let _ = self.child.wait();
    }
}
