package ubtui_;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import javax.tools.Diagnostic;
import javax.tools.DiagnosticCollector;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileObject;
import javax.tools.StandardJavaFileManager;
import javax.tools.ToolProvider;

/** The compiler, kept warm. */
public final class Javac {
    public static void main(String[] arguments) {
        Wire.serve(Javac::compile);
    }

    private static Map<String, Object> compile(Map<String, List<String>> request) throws IOException {
        JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
        DiagnosticCollector<JavaFileObject> found = new DiagnosticCollector<>();
        Map<String, Object> answer = new HashMap<>();
        try (StandardJavaFileManager files = compiler.getStandardFileManager(found, null, null)) {
            Iterable<? extends JavaFileObject> sources = files.getJavaFileObjectsFromStrings(request.get("files"));
            answer.put("built", compiler.getTask(null, files, found, request.get("options"), null, sources).call());
            List<Object> diagnostics = new ArrayList<>();
            for (Diagnostic<? extends JavaFileObject> each : new ArrayList<>(found.getDiagnostics())) {
                if (each.getSource() != null && each.getPosition() >= 0) diagnostics.add(described(each));
            }
            answer.put("diagnostics", diagnostics);
        }
        return answer;
    }

    /** The column is in code points, from 0. A method that is too large is blamed at its end, in its body. */
    private static List<Object> described(Diagnostic<? extends JavaFileObject> diagnostic) throws IOException {
        String code = String.valueOf(diagnostic.getCode());
        long end = code.contains(".limit.code") ? diagnostic.getEndPosition() - 1 : 0;
        int position = (int) Math.max(diagnostic.getPosition(), end);
        String text = diagnostic.getSource().getCharContent(true).toString();
        String[] lines = text.substring(0, Math.min(position, text.length())).split("\r\n?|\n", -1);
        String last = lines[lines.length - 1];
        return Arrays.asList(
                diagnostic.getKind().name(),
                code,
                diagnostic.getSource().toUri().getPath(),
                lines.length,
                last.codePointCount(0, last.length()),
                diagnostic.getMessage(Locale.ROOT));
    }
}
