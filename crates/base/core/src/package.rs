use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Ecosystem {
    Npm,
    Pypi,
    Cargo,
    Golang,
    Maven,
    Gem,
    Composer,
    /// Actions, and anything else that is pinned to a ref of a git repository.
    Github,
    Oci,
    Helm,
    Nix,
    /// A pinned compiler, runtime or package manager.
    Toolchain,
}

impl Ecosystem {
    pub const ALL: [Self; 12] = [
        Self::Npm,
        Self::Pypi,
        Self::Cargo,
        Self::Golang,
        Self::Maven,
        Self::Gem,
        Self::Composer,
        Self::Github,
        Self::Oci,
        Self::Helm,
        Self::Nix,
        Self::Toolchain,
    ];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Npm => "npm",
            Self::Pypi => "pypi",
            Self::Cargo => "cargo",
            Self::Golang => "golang",
            Self::Maven => "maven",
            Self::Gem => "gem",
            Self::Composer => "composer",
            Self::Github => "github",
            Self::Oci => "oci",
            Self::Helm => "helm",
            Self::Nix => "nix",
            Self::Toolchain => "toolchain",
        }
    }
}

impl fmt::Display for Ecosystem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl FromStr for Ecosystem {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let known = Self::ALL.into_iter().find(|it| it.as_str() == text);
        known.ok_or_else(|| {
            let names = Self::ALL.map(Self::as_str).join(", ");
            format!("unknown ecosystem `{text}`, expected one of {names}")
        })
    }
}

/// A name in the one spelling that its ecosystem treats as canonical.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PackageName(Box<str>);

impl PackageName {
    pub fn new(ecosystem: Ecosystem, name: &str) -> Self {
        Self(match ecosystem {
            Ecosystem::Pypi => {
                let words = name.split(['-', '_', '.']).filter(|word| !word.is_empty());
                words.collect::<Vec<_>>().join("-").to_lowercase().into()
            }
            Ecosystem::Composer | Ecosystem::Github => name.to_lowercase().into(),
            _ => name.into(),
        })
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for PackageName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// A package at any version, written `npm:tar`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String", title = "package")]
#[schemars(extend("pattern" = format!("^({}):.", Ecosystem::ALL.map(Ecosystem::as_str).join("|"))))]
pub struct PackageId {
    pub ecosystem: Ecosystem,
    pub name: PackageName,
}

impl PackageId {
    pub fn new(ecosystem: Ecosystem, name: &str) -> Self {
        let name = PackageName::new(ecosystem, name);
        Self { ecosystem, name }
    }
}

impl TryFrom<String> for PackageId {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        match text.split_once(':') {
            Some((ecosystem, name)) if !name.is_empty() => Ok(Self::new(ecosystem.parse()?, name)),
            _ => Err(format!("`{text}` is not ECOSYSTEM:NAME, such as `npm:tar`")),
        }
    }
}

impl fmt::Display for PackageId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.ecosystem, self.name)
    }
}

/// The package that a finding is about.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PackageRef {
    pub id: PackageId,
    pub version: Option<String>,
    /// What pulls it in, from a direct dependency down to its parent. Empty when it is direct.
    pub via: Vec<PackageName>,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn python_names_are_normalised_and_npm_names_are_not() {
        let parse = |text: &str| PackageId::try_from(text.to_owned()).map(|id| id.to_string());
        assert_eq!(
            parse("pypi:Zope._Interface").unwrap(),
            "pypi:zope-interface"
        );
        assert_eq!(parse("npm:JSONStream").unwrap(), "npm:JSONStream");
        assert_eq!(parse("maven:g:a").unwrap(), "maven:g:a");
        assert!(parse("tar").is_err());
        assert!(parse("node:tar").is_err());
    }
}
