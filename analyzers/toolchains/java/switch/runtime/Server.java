package ubtui_;

import java.io.File;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.Collections;
import java.util.Enumeration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Runs tests again and again. It is started with the tests' real class path, and the name of a `Run`. */
public final class Server {
    // After so long past a failure, a new JVM is cheaper than the rest of the tests.
    private static final long OVERTIME_NANOSECONDS = 2_000_000_000L;

    public static void main(String[] arguments) {
        Wire.serve(request -> answer((Run) Class.forName(arguments[0]).getDeclaredConstructor().newInstance(), request));
    }

    private static Map<String, Object> answer(Run run, Map<String, List<String>> request) throws Exception {
        List<String> properties = request.get("properties");
        for (int n = 0; n < properties.size(); n += 2) System.setProperty(properties.get(n), properties.get(n + 1));
        Leftovers leftovers = new Leftovers();
        run.request = request;
        Probe.begin(true);
        try (Fresh loader = new Fresh(request.get("folders"), request.get("packages"))) {
            // A thread of its own, so that thread-locals go with it.
            Thread thread = new Thread(run, "main");
            thread.setContextClassLoader(loader);
            thread.start();
            while (thread.isAlive() && run.overtime() < OVERTIME_NANOSECONDS) thread.join(100);
            Map<String, Object> answer = run.answer();
            answer.put("spent", leftovers.clear() || run.starved);
            answer.put("idlers", leftovers.hasIdlers());
            answer.put("tangled", loader.isBypassed());
            Probe.end();
            return answer;
        }
    }

    /** Defines the project's classes anew. Libraries and all resources come from the class path. */
    private static final class Fresh extends URLClassLoader {
        static {
            registerAsParallelCapable();
        }

        private final Set<String> packages;

        Fresh(List<String> folders, List<String> packages) throws IOException {
            super(new URL[0]);
            this.packages = new HashSet<>(packages);
            for (String folder : folders) addURL(new File(folder).toURI().toURL());
        }

        /** Whether the class path's own loader has a class of the project, which would then never be renewed. */
        @SuppressWarnings("deprecation")
        boolean isBypassed() {
            for (String name : packages) {
                if (Package.getPackage(name) != null) return true;
            }
            return false;
        }

        @Override
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (!packages.contains(name.substring(0, Math.max(name.lastIndexOf('.'), 0)))) {
                return getParent().loadClass(name);
            }
            synchronized (getClassLoadingLock(name)) {
                Class<?> loaded = findLoadedClass(name);
                if (loaded != null) return loaded;
                Probe.expectInitialiser();
                try {
                    return findClass(name);
                } catch (ClassNotFoundException elsewhere) {
                    return getParent().loadClass(name);
                }
            }
        }

        @Override
        public Enumeration<URL> findResources(String name) {
            return Collections.emptyEnumeration();
        }
    }
}
