//! GitHub's actions and reusable workflows: inputs, outputs and the runtime.
//!
//! The runner only warns of an input that an action does not declare, and lets a program set any
//! output, so those breaks are doubtful. A reusable workflow with a wrong input does not start.

use bumpgate_core::{Files, RepoPath};
use bumpgate_lockfiles::read_text;
use bumpgate_lockfiles::syntax::{Lines, Node, yaml};

use crate::{
    Argument, Call, FileUses, Floor, Kind, Language, Parameter, Passing, Path, Place, Reader,
    Relays, Role, Signature, Surface, Symbol, Update, Use, Visibility,
};

const MANIFESTS: [&str; 2] = ["action.yml", "action.yaml"];
const OUTPUTS: &str = "outputs";

pub(super) struct Actions;

impl Language for Actions {
    fn surface(&self, package: &str, release: &dyn Files) -> Result<Surface, String> {
        let inner = package.splitn(3, '/').nth(2).unwrap_or_default();
        let Some(file) = definition(release, inner) else {
            return Ok(Surface::default());
        };
        let text = read_text(release, file)
            .map_err(|it| it.to_string())?
            .unwrap_or_default();
        let root = yaml::parse(file, &text).map_err(|it| it.to_string())?;
        let is_workflow = !MANIFESTS.contains(&file.file_name());
        let interface = if is_workflow {
            &root["on"]["workflow_call"]
        } else {
            &root
        };

        let secrets = interface["secrets"]
            .entries()
            .map(|(name, it)| (format!("secrets.{name}"), it));
        let inputs = interface["inputs"]
            .entries()
            .map(|(name, it)| (name.to_owned(), it));
        let parameters: Vec<_> = inputs
            .chain(secrets)
            .map(|(name, it)| parameter(&name, it))
            .collect();
        let names: Vec<_> = parameters.iter().map(|it| it.name.as_str()).collect();
        let line = interface.get("inputs").map(|it| it.line);
        let mut action =
            Symbol::new(Kind::Function, &format!("inputs: {}", names.join(", "))).at(file, line);
        action.signatures.push(Signature {
            parameters,
            lenient: !is_workflow,
            ..Signature::default()
        });
        action.returns = Some(Path::module(OUTPUTS));

        let mut outputs = Symbol::new(Kind::Value, "");
        outputs.visibility = Visibility::Private;
        if !is_workflow && root["runs"]["using"].as_str() != Some("composite") {
            outputs.open = Some("its program may set an output that it does not declare".into());
        }
        for (name, output) in interface[OUTPUTS].entries() {
            let symbol =
                Symbol::new(Kind::Unknown, &format!("outputs: {name}")).at(file, output.line);
            outputs.members.insert(name.to_lowercase(), symbol);
        }
        let modules = [(package.to_owned(), action), (OUTPUTS.to_owned(), outputs)];
        Ok(Surface {
            modules: modules.into(),
            open: None,
        })
    }

    fn reader<'a>(&self, update: &Update<'a>) -> Box<dyn Reader + 'a> {
        Box::new(Workflows(*update))
    }

    fn floor(&self, files: &dyn Files, directory: &RepoPath) -> Option<Floor> {
        let file = definition(files, directory.as_str())?;
        let text = read_text(files, file).ok()??;
        let root = yaml::parse(file, &text).ok()?;
        let using = &root["runs"]["using"];
        let version = using.as_str()?.strip_prefix("node")?;
        Some(Floor {
            runtime: "a runner with Node",
            version: Floor::first_version(version)?,
            text: version.to_owned(),
            place: Place {
                file: file.clone(),
                line: Some(using.line),
            },
        })
    }

    fn spell(&self, path: &Path) -> String {
        match path.members().next() {
            Some(output) => format!("{} outputs.{output}", path.module),
            None => path.module.clone(),
        }
    }
}

/// The package's name is in lower case, and the repository's paths may not be.
fn definition<'f>(files: &'f dyn Files, inner: &str) -> Option<&'f RepoPath> {
    let defines = |file: &&RepoPath| {
        let is_manifest = MANIFESTS.contains(&file.file_name());
        (is_manifest && file.parent().as_str().eq_ignore_ascii_case(inner))
            || (yaml::is_named(file) && file.as_str().eq_ignore_ascii_case(inner))
    };
    files.paths().iter().find(defines)
}

fn parameter(name: &str, input: &Node<'_>) -> Parameter {
    let default = input["default"].as_str();
    Parameter {
        name: name.to_lowercase(),
        passing: Passing::Keyword,
        optional: input["required"].as_str() != Some("true") || default.is_some(),
        default: default.map(|it| it.split_whitespace().collect::<Vec<_>>().join(" ")),
        deprecated: input["deprecationMessage"].as_str().map(str::to_owned),
        ..Parameter::default()
    }
}

struct Workflows<'a>(Update<'a>);

impl Reader for Workflows<'_> {
    fn reads(&self, file: &RepoPath) -> bool {
        yaml::is_named(file)
    }

    fn words(&self) -> Vec<String> {
        vec!["uses".into()]
    }

    fn uses(&self, file: &RepoPath, bytes: &[u8], _: &Relays) -> Result<FileUses, String> {
        let text = String::from_utf8_lossy(bytes);
        let root =
            yaml::parse(file, text.trim_start_matches('\u{feff}')).map_err(|it| it.to_string())?;
        let mut uses = Vec::new();
        let jobs: Vec<_> = root["jobs"]
            .entries()
            .chain(root.get("runs").map(|it| ("", it)))
            .collect();
        for (index, (name, job)) in jobs.iter().enumerate() {
            if let Some(call) = self.call(job) {
                uses.extend(outputs(&text, &format!("needs.{name}"), &call.path));
                uses.extend(call_uses(call));
            }
            // The id of a step means something only in its own job.
            let end = jobs.get(index + 1).map_or(u32::MAX, |(_, next)| next.line);
            for step in job["steps"].items() {
                let Some(call) = self.call(step) else {
                    continue;
                };
                if let Some(id) = step["id"].as_str() {
                    let read = outputs(&text, &format!("steps.{id}"), &call.path);
                    uses.extend(
                        read.into_iter()
                            .filter(|it| name.is_empty() || (job.line..end).contains(&it.line)),
                    );
                }
                uses.extend(call_uses(call));
            }
        }
        Ok(FileUses {
            uses,
            ..FileUses::default()
        })
    }
}

impl Workflows<'_> {
    fn call(&self, step: &Node<'_>) -> Option<Use> {
        let Update {
            package, version, ..
        } = self.0;
        let (action, reference) = step["uses"].as_str()?.trim().split_once('@')?;
        if !action.to_lowercase().ends_with(package) || version.is_some_and(|it| it != reference) {
            return None;
        }
        let keyword = |name: String, value: &Node| {
            (
                name.to_lowercase(),
                Argument {
                    line: Some(value.line),
                    ty: None,
                },
            )
        };
        let inputs = step["with"]
            .entries()
            .map(|(name, it)| keyword(name.to_owned(), it));
        let secrets = step["secrets"]
            .entries()
            .map(|(name, it)| keyword(format!("secrets.{name}"), it));
        let call = Call {
            keywords: inputs.chain(secrets).collect(),
            spread: step["secrets"].as_str() == Some("inherit"),
            ..Call::default()
        };
        Some(Use::new(
            step["uses"].line,
            Path::module(package).call(call),
            Role::Mention,
        ))
    }
}

fn call_uses(call: Use) -> [Use; 2] {
    [Use::new(call.line, call.path.prefix(0), Role::Import), call]
}

/// Each `owner.outputs.name` in the text.
fn outputs(text: &str, owner: &str, call: &Path) -> Vec<Use> {
    let prefix = format!("{owner}.outputs");
    let lines = Lines::numbered(text).filter(|(_, line)| !line.trim_start().starts_with('#'));
    let uses = lines.flat_map(|(number, line)| {
        line.split(&prefix).skip(1).filter_map(move |rest| {
            let rest = rest.strip_prefix('.').or(rest.strip_prefix("['"))?;
            let name = rest
                .split(|c: char| !c.is_alphanumeric() && !"-_".contains(c))
                .next()?;
            Some(Use::new(
                number,
                call.clone().member(name.to_lowercase()),
                Role::Mention,
            ))
        })
    });
    uses.collect()
}
