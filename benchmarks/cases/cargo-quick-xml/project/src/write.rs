use quick_xml::events::{BytesEnd, BytesStart, BytesText, Event};
use quick_xml::Writer;

pub fn location(address: &str) -> Result<Vec<u8>, quick_xml::Error> {
    let mut writer = Writer::new(Vec::new());
    writer.write_event(Event::Start(BytesStart::borrowed_name(b"loc")))?;
    writer.write_event(Event::Text(BytesText::from_plain_str(address)))?;
    writer.write_event(Event::End(BytesEnd::borrowed(b"loc")))?;
    Ok(writer.into_inner())
}
