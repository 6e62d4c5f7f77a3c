package example;

import static org.junit.Assert.assertEquals;

import com.google.common.util.concurrent.Futures;
import org.junit.Test;

public class PeerTest {
    @Test
    public void parses() throws Exception {
        Peer peer = Peer.parse(Futures.immediateFuture(" a.example:81 ")).get();
        assertEquals("a.example", peer.host());
        assertEquals("Peer{port=81}", peer.toString());
    }
}
