package ubtui_;

import java.io.BufferedReader;
import java.io.FileOutputStream;
import java.io.FileReader;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;

/** A resident's end of its pipes. A request is a JSON object whose values are lists of strings. */
final class Wire {
    interface Service {
        Map<String, Object> answer(Map<String, List<String>> request) throws Exception;
    }

    private final String line;
    private int place;

    private Wire(String line) {
        this.line = line;
    }

    /** Halts at the end, whatever threads and hooks are left. */
    static void serve(Service service) {
        String channel = System.getenv("UBTUI_CHANNEL");
        try (BufferedReader requests = new BufferedReader(new FileReader(channel + "/requests"));
                OutputStream answers = new FileOutputStream(channel + "/answers")) {
            send(answers, new HashMap<>());
            for (String line; (line = requests.readLine()) != null; ) {
                send(answers, service.answer(new Wire(line).request()));
            }
        } catch (Throwable error) {
            error.printStackTrace();
        } finally {
            Runtime.getRuntime().halt(0);
        }
    }

    private static void send(OutputStream answers, Map<String, Object> answer) throws IOException {
        answers.write(json(answer).concat("\n").getBytes("US-ASCII"));
    }

    private Map<String, List<String>> request() {
        Map<String, List<String>> request = new HashMap<>();
        List<String> values = null;
        while ((place = line.indexOf('"', place)) >= 0) {
            String text = string();
            if (line.charAt(place) == ':') request.put(text, values = new ArrayList<>());
            else values.add(text);
        }
        return request;
    }

    private String string() {
        StringBuilder text = new StringBuilder();
        place++;
        for (char next; (next = line.charAt(place++)) != '"'; ) text.append(next == '\\' ? escaped() : next);
        return text.toString();
    }

    private char escaped() {
        char letter = line.charAt(place++);
        if (letter != 'u') return "\b\f\n\r\t\"\\".charAt("bfnrt\"\\".indexOf(letter));
        place += 4;
        return (char) Integer.parseInt(line.substring(place - 4, place), 16);
    }

    private static String json(Object value) {
        if (value instanceof Map) {
            StringJoiner members = new StringJoiner(",", "{", "}");
            ((Map<?, ?>) value).forEach((name, member) -> members.add(json(name) + ":" + json(member)));
            return members.toString();
        }
        if (value instanceof List) {
            StringJoiner items = new StringJoiner(",", "[", "]");
            for (Object item : (List<?>) value) items.add(json(item));
            return items.toString();
        }
        return value instanceof String ? quoted((String) value) : String.valueOf(value);
    }

    private static String quoted(String text) {
        StringBuilder json = new StringBuilder("\"");
        for (char each : text.toCharArray()) {
            if (each >= ' ' && each <= '~' && each != '"' && each != '\\') json.append(each);
            else json.append("\\u").append(Integer.toHexString(0x10000 | each), 1, 5);
        }
        return json.append('"').toString();
    }
}
