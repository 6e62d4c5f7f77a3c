package example;

import static org.junit.Assert.assertEquals;

import org.junit.Test;

public class SettingsTest {
    @Test
    public void roundTrip() {
        assertEquals(80, Settings.plain("port: 80").get("port"));
        assertEquals("port: 80\n", Settings.typed("port: 80").write());
    }
}
