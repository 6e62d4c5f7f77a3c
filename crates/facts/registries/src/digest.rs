use std::fmt;
use std::io::{self, Read};
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use ring::digest::{self, Context};

use crate::archive;

/// Weakest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Algorithm {
    Sha1,
    Sha256,
    /// Go's `h1:`, which covers the names and contents of a zip's entries and not its bytes.
    GoModule,
    Sha384,
    Sha512,
}

impl Algorithm {
    const ALL: [Self; 5] = [
        Self::Sha1,
        Self::Sha256,
        Self::GoModule,
        Self::Sha384,
        Self::Sha512,
    ];

    fn name(self) -> &'static str {
        match self {
            Self::Sha1 => "sha1",
            Self::Sha256 => "sha256",
            Self::GoModule => "h1",
            Self::Sha384 => "sha384",
            Self::Sha512 => "sha512",
        }
    }

    fn function(self) -> &'static digest::Algorithm {
        match self {
            Self::Sha1 => &digest::SHA1_FOR_LEGACY_USE_ONLY,
            Self::Sha256 | Self::GoModule => &digest::SHA256,
            Self::Sha384 => &digest::SHA384,
            Self::Sha512 => &digest::SHA512,
        }
    }
}

/// The hash of a published archive.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Digest {
    pub algorithm: Algorithm,
    bytes: Vec<u8>,
}

impl Digest {
    /// Reads `sha512-BASE64`, `sha256:HEX`, `h1:BASE64`, and bare SHA-1 or SHA-256.
    ///
    /// `None` for a hash of anything but the published archive, such as Yarn's own zip.
    pub fn parse(text: &str) -> Option<Self> {
        let Some((name, value)) = text.split_once(['-', ':', '=']) else {
            let bytes = hex::decode(text).ok()?;
            let bare = [Algorithm::Sha1, Algorithm::Sha256];
            let algorithm = bare
                .into_iter()
                .find(|it| it.function().output_len() == bytes.len())?;
            return Some(Self { algorithm, bytes });
        };
        let algorithm = Algorithm::ALL.into_iter().find(|it| it.name() == name)?;
        let bytes = hex::decode(value).or_else(|_| BASE64_STANDARD.decode(value));
        // A mangled value still names an algorithm, and must then match nothing.
        let bytes = bytes.unwrap_or_default();
        Some(Self { algorithm, bytes })
    }

    pub fn parse_all(texts: &[String]) -> Vec<Self> {
        texts.iter().filter_map(|it| Self::parse(it)).collect()
    }

    pub fn of_file(algorithm: Algorithm, path: &Path) -> io::Result<Self> {
        if algorithm != Algorithm::GoModule {
            return Self::of(algorithm, &mut fs_err::File::open(path)?);
        }
        let mut lines = Vec::new();
        archive::each_zip_entry(path, |name, content| {
            lines.push((name.to_owned(), Self::of(algorithm, content)?.hex()));
            Ok(())
        })?;
        lines.sort();
        let lines = lines
            .iter()
            .flat_map(|(name, hash)| [hash, "  ", name, "\n"]);
        Self::of(algorithm, &mut lines.collect::<String>().as_bytes())
    }

    pub fn of(algorithm: Algorithm, content: &mut dyn Read) -> io::Result<Self> {
        let mut context = Context::new(algorithm.function());
        let mut buffer = vec![0; 64 << 10];
        while let length @ 1.. = content.read(&mut buffer)? {
            context.update(&buffer[..length]);
        }
        let bytes = context.finish().as_ref().to_vec();
        Ok(Self { algorithm, bytes })
    }

    pub fn hex(&self) -> String {
        hex::encode(&self.bytes)
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub(crate) fn file_name(&self) -> String {
        format!("{}-{:.128}", self.algorithm.name(), self.hex())
    }
}

/// A name in the cache for any text.
pub(crate) fn key(text: &str) -> String {
    hex::encode(digest::digest(&digest::SHA256, text.as_bytes()))
}

/// As the lockfiles that use the algorithm spell it.
impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, base64) = (self.algorithm.name(), BASE64_STANDARD.encode(&self.bytes));
        match self.algorithm {
            Algorithm::Sha1 | Algorithm::Sha256 => write!(f, "{name}:{}", self.hex()),
            Algorithm::GoModule => write!(f, "{name}:{base64}"),
            Algorithm::Sha384 | Algorithm::Sha512 => write!(f, "{name}-{base64}"),
        }
    }
}
