use quick_xml::events::Event;
use quick_xml::Reader;

pub fn locations(xml: &str) -> Result<Vec<String>, quick_xml::Error> {
    let mut reader = Reader::from_str(xml);
    reader.trim_text(true);
    let (mut buffer, mut found, mut inside) = (Vec::new(), Vec::new(), false);
    loop {
        match reader.read_event(&mut buffer)? {
            Event::Start(tag) => inside = tag.name() == b"loc",
            Event::Text(text) if inside => found.push(text.unescape_and_decode(&reader)?),
            Event::End(_) => inside = false,
            Event::Eof => return Ok(found),
            _ => {}
        }
    }
}
