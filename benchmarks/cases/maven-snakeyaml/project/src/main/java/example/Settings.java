package example;

import java.util.Map;
import org.yaml.snakeyaml.*;
import org.yaml.snakeyaml.constructor.Constructor;
import org.yaml.snakeyaml.constructor.SafeConstructor;
import org.yaml.snakeyaml.representer.Representer;

public class Settings {
    public int port;

    public static Map<String, Object> plain(String text) {
        return new Yaml(new SafeConstructor()).load(text);
    }

    public static Settings typed(String text) {
        Constructor constructor = new Constructor(Settings.class);
        return new Yaml(constructor).load(text);
    }

    public String write() {
        DumperOptions options = new DumperOptions();
        options.setIndent(4);
        return new Yaml(new Quiet(), options).dumpAsMap(this);
    }

    private static class Quiet extends Representer {
        Quiet() {
            getPropertyUtils().setSkipMissingProperties(true);
        }
    }
}
