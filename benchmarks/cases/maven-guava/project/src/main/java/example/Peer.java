package example;

import static com.google.common.base.CharMatcher.*;

import com.google.common.base.Objects;
import com.google.common.net.HostAndPort;
import com.google.common.util.concurrent.Futures;
import com.google.common.util.concurrent.ListenableFuture;

public class Peer {
    private final HostAndPort address;

    public Peer(String text) {
        address = HostAndPort.fromString(WHITESPACE.trimFrom(text));
    }

    public String host() {
        return address.getHostText();
    }

    public static ListenableFuture<Peer> parse(ListenableFuture<String> text) {
        return Futures.transform(text, Peer::new);
    }

    @Override
    public int hashCode() {
        return Objects.hashCode(address);
    }

    @Override
    public String toString() {
        return Objects.toStringHelper(this)
                .add("port", address.getPortOrDefault(80))
                .toString();
    }
}
